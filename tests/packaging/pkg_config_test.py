"""An installed Sluice, found by pkg-config."""

import os

import programs
from toolchain import CXX, install, succeed
from user import IS_SHARED, MODULES, VERSION, UserTest


class PkgConfig(UserTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        [cls.pc_folder] = install(cls.folder).glob("**/pkgconfig")

    def ask(self, *question):
        search_path = f"{self.pc_folder}:{os.environ.get('PKG_CONFIG_PATH', '')}"
        return succeed("pkg-config", *question, env={**os.environ, "PKG_CONFIG_PATH": search_path}).split()

    def link(self, *inputs):
        program = self.folder / "program"
        flags = os.environ["CXXFLAGS"].split()
        succeed(CXX, *flags, "-o", program, f"-Wl,-rpath,{self.pc_folder.parent}", *inputs)
        return program

    def test_a_program_from_the_other_compiler_runs_with_hidden_visibility(self):
        code = self.folder / "web.o"
        succeed(os.environ["OTHER_CXX"], "-std=c++23", "-fvisibility=hidden", "-c", "-o", code,
                *self.ask("--cflags", "sluice_websocket"), "-xc++", "-", input=programs.WEB)
        self.assert_prints(programs.WEB_OUTPUT, self.link(code, *self.ask("--libs", "sluice_websocket")))

    def test_each_file_names_all_that_its_library_needs(self):
        main = self.folder / "main.o"
        succeed(CXX, "-c", "-o", main, "-xc++", "-", input="int main() {}")
        for library in ["sluice", *(f"sluice_{module}" for module in MODULES)]:
            with self.subTest(library):
                self.assertEqual(self.ask("--modversion", library)[0], VERSION)
                flags = self.ask("--libs", library)
                own = f"-l{library}"
                self.assertIn(own, flags)
                whole = ["-Wl,--no-as-needed,--whole-archive", own, "-Wl,--no-whole-archive"]
                self.assert_prints("", self.link(main, *whole, *flags), LD_BIND_NOW="1")

    def test_the_core_needs_at_most_liburing_and_c_ares(self):
        others = [] if IS_SHARED else ["-luring", "-lcares"]
        self.assertEqual(self.ask("--libs-only-l", "sluice"), ["-lsluice", *others])
