"""What a user has: a folder outside the checkout, a CMake project, and a machine that may lack things."""

import os
import tempfile
import unittest
from pathlib import Path

from toolchain import CMAKE, ROOT, run, succeed

VERSION = os.environ["SLUICE_VERSION"]
IS_SHARED = os.environ["SLUICE_SHARED"] == "1"
MODULES = sorted(each.parent.name for each in ROOT.glob("src/*/CMakeLists.txt"))
PATIENCE = 60  # Seconds. It only turns a hang into a failure.


class UserTest(unittest.TestCase):
    """The tests of a class share one folder, so that they install and build once."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()

    def assert_prints(self, output, *command, **environment):
        self.assertEqual(succeed(*command, timeout=PATIENCE, env={**os.environ, **environment}), output)

    def assert_says(self, result, returncode, *phrases):
        """CMake wraps its messages, so any run of spaces is as good as one."""
        self.assertEqual(result.returncode, returncode, result.stdout)
        for phrase in phrases:
            self.assertIn(phrase, " ".join(result.stdout.split()))

    def without(self, *missing):
        """Returns an environment in which pkg-config finds all that it does now, but for these."""
        visible = Path(tempfile.mkdtemp(dir=self.folder))
        search_path = succeed("pkg-config", "--variable=pc_path", "pkg-config").strip()
        folders = filter(None, f"{os.environ.get('PKG_CONFIG_PATH', '')}:{search_path}".split(":"))
        files = {file.stem: file for folder in reversed(list(folders)) for file in Path(folder).glob("*.pc")}
        for name in files.keys() - missing:
            (visible / f"{name}.pc").symlink_to(files[name])
        return {**os.environ, "PKG_CONFIG_LIBDIR": str(visible), "PKG_CONFIG_PATH": ""}


def configure(source, build, *options, env=None):
    """Starts afresh, as on a first run, but without finding out about the compiler again."""
    forget = ("-U*sluice*", "-USLUICE*", "-UCMAKE_DISABLE_*")
    return run(CMAKE, "-S", source, "-B", build, *forget, *options, env=env)


class Project:
    def __init__(self, folder, commands, files=()):
        self.folder, self.build_folder = folder, folder / "build"
        start = "cmake_minimum_required(VERSION 3.25)\nproject(users CXX)\n"
        for name, text in {"CMakeLists.txt": start + commands, **dict(files)}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def configure(self, *options, env=None):
        return configure(self.folder, self.build_folder, *options, env=env)

    def build(self, *options):
        """Returns what configuring printed."""
        result = self.configure(*options)
        assert result.returncode == 0, result.stdout
        succeed(CMAKE, "--build", self.build_folder, "--parallel", "1")
        return result.stdout
