"""Sluice within a user's project. It hides its symbols and builds shared libraries: the hard case."""

import json
import os

import programs
from toolchain import CMAKE, ROOT, install, succeed
from user import MODULES, VERSION, Project, UserTest

PROJECT = """
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(BUILD_SHARED_LIBS ON)
enable_testing()

include(FetchContent)
FetchContent_Declare(sluice GIT_REPOSITORY file://{repository} GIT_TAG main UPDATE_DISCONNECTED ON)
FetchContent_MakeAvailable(sluice)

add_executable(program core.cpp)
target_link_libraries(program PRIVATE sluice::sluice)
add_executable(unrelated empty.cpp)
"""


def repository_in(folder):
    """It has the files as they are now, committed or not."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    succeed("git", "init", "--bare", "--initial-branch=main", folder, env=env)
    git = ["git", f"--git-dir={folder}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c",
           "user.email=test@sluice.invalid", "-c", "commit.gpgsign=false"]
    succeed(*git, "add", "CMakeLists.txt", "cmake", "include", "src", "examples", "tests", cwd=ROOT, env=env)
    succeed(*git, "commit", "--message=All", cwd=ROOT, env=env)
    return folder


class FetchContent(UserTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        commands = PROJECT.format(repository=repository_in(cls.folder / "sluice.git"))
        cls.project = Project(cls.folder / "project", commands,
                              {"core.cpp": programs.CORE, "empty.cpp": "int main() {}"})
        cls.messages = cls.project.build()
        cls.build = cls.project.build_folder

        # One test builds again, so what the others look at is kept now.
        cls.objects = list(cls.build.glob("**/*.o"))
        cls.cache = (cls.build / "CMakeCache.txt").read_text()
        cls.commands = json.loads((cls.build / "compile_commands.json").read_text())
        succeed(CMAKE, "--install", cls.build, "--prefix", cls.folder / "nothing")

    def flags_for(self, source):
        [command] = (each["command"] for each in self.commands if each["file"].endswith(f"/project/{source}"))
        return command.partition(" -o ")[0].split()[1:]

    def test_the_program_runs(self):
        self.assert_prints(programs.CORE_OUTPUT, self.build / "program")

    def test_only_what_is_linked_is_compiled(self):
        targets = {part for file in self.objects for part in file.parts if part.endswith(".dir")}
        self.assertEqual(targets, {"sluice.dir", "program.dir", "unrelated.dir"})

    def test_it_adds_no_tests_or_examples(self):
        self.assertEqual([each["file"] for each in self.commands
                          if "/tests/" in each["file"] or "/examples/" in each["file"]], [])
        self.assertIn("Total Tests: 0", succeed("ctest", "--show-only", cwd=self.build))

    def test_a_target_gets_only_the_headers_and_the_standard(self):
        own = [*os.environ["CXXFLAGS"].split(), "-fvisibility=hidden"]
        self.assertEqual(self.flags_for("empty.cpp"), own)
        *flags, standard = self.flags_for("core.cpp")
        self.assertEqual(flags, [f"-I{self.build}/_deps/sluice-src/include", *own])
        self.assertRegex(standard, r"^-std=gnu\+\+2[3b]$")

    def test_the_build_type_stays_the_users_and_they_are_told_of_it(self):
        self.assertIn("\nCMAKE_BUILD_TYPE:STRING=\n", self.cache)
        self.assertIn("not optimised. For speed, configure with -DCMAKE_BUILD_TYPE=Release", self.messages)

    def test_it_installs_nothing(self):
        self.assertFalse((self.folder / "nothing").exists())

    def test_when_asked_it_installs_only_the_modules_that_were_built(self):
        left_out = set(MODULES) - {"json"}
        self.project.build("-DSLUICE_INSTALL=ON", *(f"-DSLUICE_WITH_{each.upper()}=OFF" for each in left_out))
        prefix = install(self.folder, self.build)

        def names_in(include):
            return {each.stem for each in (include / "sluice").iterdir()}

        self.assertEqual(names_in(prefix / "include"), names_in(ROOT / "include") - left_out)
        [module] = prefix.glob(f"**/libsluice_json.so.{VERSION}")
        self.assertIn(f"libsluice.so.{VERSION} => {module.parent}/", succeed("ldd", module))

        finder = Project(self.folder / "finder", "find_package(sluice REQUIRED COMPONENTS json tls)")
        self.assert_says(finder.configure(f"-DCMAKE_PREFIX_PATH={prefix}"), 1,
                         "but sluice::tls was left out when it was built, because SLUICE_WITH_TLS is OFF.")
