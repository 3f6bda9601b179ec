"""An installed Sluice, found by CMake."""

import unittest

import programs
from toolchain import install
from user import IS_SHARED, MODULES, Project, UserTest

# All of the second program but its start-up code is in a shared library.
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

    def test_a_program_and_a_shared_library_run_with_hidden_visibility(self):
        project = Project(self.folder / "web", WEB_PROJECT, {"web.cpp": programs.WEB, "empty.cpp": ""})
        project.build(self.prefix)
        self.assert_prints(project.build_folder / "plain", programs.WEB_OUTPUT)
        self.assert_prints(project.build_folder / "through_library", programs.WEB_OUTPUT)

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
