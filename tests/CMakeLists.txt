find_package(GTest REQUIRED)
include(GoogleTest)
include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
include(support/test_pki.cmake)

# GCC takes the files that are compiled together for headers, in which local types would be a mistake.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

add_subdirectory(scenarios)
add_subdirectory(budgets/costs)

# Optimising the other tests would take far longer than running them.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX test_pki)
add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC sluice_whole test_pki GTest::gmock GTest::gtest_main)
target_precompile_headers(test_support PRIVATE <gmock/gmock.h> <gtest/gtest.h> ${heavy_standard_headers})

# One program for each folder. Its files are compiled a dozen at a time, so each has a namespace of its own.
foreach(module IN ITEMS base buffer loop channel transport bootstrap codec handler testing budgets faults
                        ${optional_modules})
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.cpp)
  if(sources)
    add_executable(${module}_tests ${sources})
    target_link_libraries(${module}_tests PRIVATE test_support)
    compile_together(${module}_tests 12)
    target_precompile_headers(${module}_tests REUSE_FROM test_support)
    gtest_discover_tests(${module}_tests TEST_PREFIX ${module}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                         PROPERTIES TIMEOUT 120)
  endif()
endforeach()

find_package(spdlog REQUIRED)
target_link_libraries(base_tests PRIVATE spdlog::spdlog)

include(protobuf/samples.cmake)
target_link_libraries(protobuf_tests PRIVATE protobuf_samples)

add_subdirectory(sharing)
add_subdirectory(soak)

if(SLUICE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SLUICE_INSTALL)
  add_subdirectory(packaging)
  add_subdirectory(project)
endif()
