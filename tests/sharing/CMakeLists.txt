# The code that Clang instruments for ThreadSanitizer, linked with recorder.cpp in place of that runtime.
add_executable(sharing_tests EXCLUDE_FROM_ALL recorder.cpp report.cpp sharing_test.cpp)
compile_together(sharing_tests 0)
set_source_files_properties(recorder.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=thread"
                                                    SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(sharing_tests REUSE_FROM test_support)
target_link_libraries(sharing_tests PRIVATE services test_support)
target_link_options(sharing_tests PRIVATE -fno-sanitize-link-runtime -no-pie)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  set_target_properties(sharing_tests PROPERTIES EXCLUDE_FROM_ALL OFF)
  gtest_discover_tests(sharing_tests TEST_PREFIX sharing. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 120)
endif()
