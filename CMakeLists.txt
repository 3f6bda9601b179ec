cmake_minimum_required(VERSION 3.25)
project(sluice VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Event loops, channels, pipelines, pooled buffers and codecs for C++")

option(SLUICE_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_BUILD_TESTS "Build the tests" OFF)
option(SLUICE_BUILD_BENCH "Build the benchmarks and their C++ peers" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 23)
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wnon-virtual-dtor)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing>=2.3)

if(SLUICE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
