if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(other_compiler clang++-19)
else()
  set(other_compiler g++)
endif()

add_python_tests(packaging PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/project SLUICE_BUILD=${PROJECT_BINARY_DIR}
                 SLUICE_VERSION=${PROJECT_VERSION} SLUICE_SHARED=$<BOOL:${BUILD_SHARED_LIBS}>
                 CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR}
                 CXX=${CMAKE_CXX_COMPILER} CXXFLAGS=${CMAKE_CXX_FLAGS} OTHER_CXX=${other_compiler})

# These would show nothing new under another preset. The others try the libraries as this one built them.
set_property(TEST packaging.dependencies packaging.fetch_content packaging.headers APPEND PROPERTY LABELS project)
set_tests_properties(packaging.fetch_content PROPERTIES TIMEOUT 600)
