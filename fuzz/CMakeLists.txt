# Cheap enough for a library that the tests link too, and all that a fuzzer needs to find its way in it.
list(TRANSFORM optional_modules PREPEND sluice_ OUTPUT_VARIABLE optional_libraries)
foreach(library IN ITEMS sluice ${optional_libraries})
  target_compile_options(${library} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
endforeach()

include(${PROJECT_SOURCE_DIR}/tests/support/test_pki.cmake)
include(${PROJECT_SOURCE_DIR}/tests/protobuf/samples.cmake)

add_library(fuzz_harness OBJECT harness.cpp)
target_include_directories(fuzz_harness PUBLIC . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/examples)
target_compile_options(fuzz_harness PUBLIC -fsanitize=fuzzer)
target_link_options(fuzz_harness PUBLIC -fsanitize=fuzzer)
target_link_libraries(fuzz_harness PUBLIC sluice_whole)
target_precompile_headers(fuzz_harness PRIVATE harness.hpp)

# One program for each file. Where there are tests, a short run of it is one of them.
file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
  target_precompile_headers(fuzz_${name} REUSE_FROM fuzz_harness)
  add_test(NAME fuzz.${name} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/run.py --build ${PROJECT_BINARY_DIR}
                                     --runs 2000 ${name})
endforeach()
target_link_libraries(fuzz_tls PRIVATE test_pki)
target_link_libraries(fuzz_protobuf PRIVATE protobuf_samples)
target_link_libraries(fuzz_http_client_codec PRIVATE http_parser)
target_link_libraries(fuzz_http_server PRIVATE http_parser)
