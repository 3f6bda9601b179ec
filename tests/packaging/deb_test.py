"""The Debian packages, unpacked into a folder."""

import os
import re

import programs
from toolchain import BUILD, succeed
from user import IS_SHARED, VERSION, Project, UserTest

DEVELOPMENT = "libsluice-dev"
RUNTIME = f"libsluice{VERSION}"

PROJECT = """
find_package(sluice REQUIRED)
add_executable(program core.cpp)
target_link_libraries(program PRIVATE sluice::sluice)
"""


def field(package, name):
    return succeed("dpkg-deb", "--field", package, name).strip()


class Deb(UserTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        succeed(os.environ["CPACK"], "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder, umask=0o022)
        cls.packages = {field(file, "Package"): file for file in cls.folder.glob("*.deb")}

    def depends(self, name):
        return field(self.packages[name], "Depends").split(", ")

    def entries(self, name):
        """Gives the mode, the owner and the path of each."""
        lines = map(str.split, succeed("dpkg-deb", "--contents", self.packages[name]).splitlines())
        return [(words[0], words[1], words[5]) for words in lines]

    def test_the_packages_are_named_as_debian_names_them(self):
        self.assertCountEqual(self.packages, [DEVELOPMENT, RUNTIME] if IS_SHARED else [DEVELOPMENT])
        architecture = succeed("dpkg", "--print-architecture").strip()
        for name, file in self.packages.items():
            self.assertEqual((field(file, "Version"), field(file, "Architecture")), (VERSION, architecture))
            self.assertEqual(file.name, f"{name}_{VERSION}_{architecture}.deb")

    def test_all_is_under_usr_and_is_for_root_to_write_and_for_all_to_read(self):
        for name in self.packages:
            for mode, owner, path in self.entries(name):
                self.assertRegex(f"{mode} {owner} {path}",
                                 r"^(drwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root \./usr/(include/|lib|$)")

    def test_they_depend_on_what_the_libraries_need(self):
        if IS_SHARED:
            self.assertEqual(self.depends(DEVELOPMENT), [f"{RUNTIME} (= {VERSION})"])
            self.assertRegex(" ".join(self.depends(RUNTIME)), r"libc-ares2 .*libssl3 .*liburing2 ")
            self.assertNotIn("-dev", " ".join(self.depends(RUNTIME)))
        else:
            self.assertCountEqual(self.depends(DEVELOPMENT), [
                "liburing-dev (>= 2.3)", "libc-ares-dev (>= 1.18)", "zlib1g-dev", "libzstd-dev",
                "libbrotli-dev", "libssl-dev (>= 3)", "libnghttp2-dev (>= 1.52)", "libsimdjson-dev",
                "pkgconf"])

    def test_only_the_runtime_package_holds_what_programs_load(self):
        for name in self.packages:
            for _, _, path in self.entries(name):
                if not path.endswith("/"):
                    self.assertEqual(bool(re.search(r"\.so\.\d", path)), name == RUNTIME, path)

    def test_a_program_builds_and_runs_with_them(self):
        for file in self.packages.values():
            succeed("dpkg-deb", "--extract", file, self.folder / "root")
        project = Project(self.folder / "project", PROJECT, {"core.cpp": programs.CORE})
        project.build(f"-DCMAKE_PREFIX_PATH={self.folder}/root/usr")
        self.assert_prints(programs.CORE_OUTPUT, project.build_folder / "program")
