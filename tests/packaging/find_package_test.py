"""An installed Sluice, found by CMake."""

import unittest

import programs
from toolchain import install
from user import IS_SHARED, MODULES, Project, UserTest

# The same code as a program, as a shared library with the `main` of another, and as two plugins.
WEB_PROJECT = """
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(sluice REQUIRED COMPONENTS websocket)
add_library(code OBJECT web.cpp)
set_target_properties(code PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(code PRIVATE sluice::websocket)

add_executable(plain)
target_link_libraries(plain PRIVATE code)

add_library(library SHARED)
target_link_libraries(library PRIVATE code)
add_executable(through_library empty.cpp)
target_link_libraries(through_library PRIVATE library)

foreach(plugin IN ITEMS one two)
  add_library(${plugin} MODULE)
  target_link_libraries(${plugin} PRIVATE code)
  target_link_options(${plugin} PRIVATE LINKER:--exclude-libs,ALL)
endforeach()
add_executable(host host.cpp)
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
"""

REPORT = """
foreach(name IN ITEMS sluice {})
  if(TARGET sluice::${{name}})
    list(APPEND targets ${{name}})
  endif()
  if(sluice_${{name}}_FOUND)
    list(APPEND components ${{name}})
  endif()
endforeach()
message(STATUS "found=${{sluice_FOUND}} components=${{components}} targets=${{targets}}.")
""".format(" ".join(MODULES))


class FindPackage(UserTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = f"-DCMAKE_PREFIX_PATH={install(cls.folder)}"

    def find(self, arguments, env=None):
        project = Project(self.folder / "finding", f"find_package(sluice {arguments})" + REPORT)
        return project.configure(self.prefix, env=env)

    def test_programs_libraries_and_plugins_run_with_hidden_visibility(self):
        project = Project(self.folder / "web", WEB_PROJECT,
                          {"web.cpp": programs.WEB, "host.cpp": programs.HOST, "empty.cpp": ""})
        project.build(self.prefix)
        built = project.build_folder
        self.assert_prints(programs.WEB_OUTPUT, built / "plain")
        self.assert_prints(programs.WEB_OUTPUT, built / "through_library")
        self.assert_prints(2 * programs.WEB_OUTPUT, built / "host", "global" if IS_SHARED else "local",
                           built / "libone.so", built / "libtwo.so")

    def test_a_component_brings_those_that_it_uses_and_no_others(self):
        self.assert_says(self.find("REQUIRED COMPONENTS http"), 0,
                         "found=1 components=http targets=sluice;compression;http;tls.")

    def test_an_unknown_component_is_not_found(self):
        hint = "it has no module 'tsl' (its modules are compression, tls,"
        self.assert_says(self.find("COMPONENTS tsl"), 0, "found=0", hint)
        self.assert_says(self.find("REQUIRED COMPONENTS tsl"), 1, hint)

    def test_an_optional_component_may_be_missing(self):
        self.assert_says(self.find("REQUIRED OPTIONAL_COMPONENTS tsl redis"), 0, "found=1 components=redis ")

    def test_another_minor_version_is_not_taken(self):
        self.assert_says(self.find("0.0 REQUIRED"), 1, "considered but not accepted")

    def test_it_can_be_found_again_and_from_several_folders(self):
        def uses(name, module):
            return (f"find_package(sluice REQUIRED COMPONENTS {module})\n"
                    f"add_executable({name} ${{PROJECT_SOURCE_DIR}}/empty.cpp)\n"
                    f"target_link_libraries({name} PRIVATE sluice::{module})\n")

        project = Project(self.folder / "finding",
                          "add_subdirectory(before)\n" + uses("first", "tls") + uses("second", "http")
                          + "add_subdirectory(after)\n",
                          {"before/CMakeLists.txt": uses("before", "http"),
                           "after/CMakeLists.txt": uses("after", "http2"), "empty.cpp": ""})
        self.assert_says(project.configure(self.prefix), 0, "Generating done")

    @unittest.skipIf(IS_SHARED, "only static libraries need the user to have those of others")
    def test_a_missing_library_fails_only_its_components_and_names_its_package(self):
        machine = self.without("openssl")
        self.assert_says(self.find("REQUIRED COMPONENTS redis OPTIONAL_COMPONENTS http", machine), 0,
                         "found=1 components=redis ")
        self.assert_says(self.find("COMPONENTS http", machine), 0, "found=0",
                         "sluice::tls needs openssl>=3 (on Debian, install libssl-dev)")
        self.assert_says(self.find("", self.without("liburing")), 0, "found=0", "install liburing-dev")

    @unittest.skipUnless(IS_SHARED, "static libraries need the user to have those of others")
    def test_shared_libraries_need_no_development_files_of_others(self):
        self.assert_says(self.find("REQUIRED COMPONENTS tls", self.without("openssl", "liburing")), 0,
                         "found=1 components=tls ")
