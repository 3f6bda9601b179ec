cmake_minimum_required(VERSION 3.25)
project(sluice VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Event loops, channels, pipelines, pooled buffers and codecs for C++")

include(cmake/needs.cmake)
include(cmake/parts.cmake)
include(cmake/libraries.cmake)

option(SLUICE_BUILD_TESTS "Build the tests" OFF)
option(SLUICE_BUILD_BENCH "Build the benchmarks and their C++ peers" OFF)
option(SLUICE_BUILD_FUZZ "Build the fuzz targets, which need Clang and AddressSanitizer" OFF)
option(SLUICE_INSTALL "Add the library to what `cmake --install` installs" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build shared libraries, not static ones" OFF)
  sluice_switch(SLUICE_BUILD_EXAMPLES AUTO "Build the example programs")
else()
  sluice_switch(SLUICE_BUILD_EXAMPLES OFF "Build the example programs")
endif()

# Each comes after those that it uses.
set(all_optional_modules compression tls http http2 websocket json mqtt protobuf proxy_protocol redis socks)

# GCC 12 sees overlapping copies in every `"text" + std::string`, which is its bug 105651.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 23)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wnon-virtual-dtor)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
  message(STATUS "Sluice: this build is not optimised. For speed, configure with -DCMAKE_BUILD_TYPE=Release.")
endif()

find_package(Threads REQUIRED)

# Parsing these is most of the time that a file takes to compile without optimisation.
set(heavy_standard_headers <algorithm> <atomic> <chrono> <condition_variable> <expected> <functional> <memory>
    <mutex> <optional> <ranges> <span> <string> <thread> <vector>)

# A module is one translation unit, and in one that large GCC would stop inlining even the smallest functions.
set(library_options $<$<CXX_COMPILER_ID:GNU>:--param=large-unit-insns=1000000>)

# This sets `optional_modules` to those that are built, and `module_obstacles` to what stops the others.
add_subdirectory(src)

if(SLUICE_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian.cmake)
  endif()
endif()

if(SLUICE_BUILD_EXAMPLES)
  set(obstacles ${module_obstacles})
  sluice_find_cmake_package("the examples need" CLI11 obstacles)
  sluice_find_cmake_package("the examples need" tsl-robin-map obstacles)
  sluice_decide("the examples" SLUICE_BUILD_EXAMPLES obstacles)
  if(NOT obstacles)
    add_subdirectory(examples)
  endif()
endif()

if(module_obstacles AND (SLUICE_BUILD_TESTS OR SLUICE_BUILD_BENCH OR SLUICE_BUILD_FUZZ))
  sluice_explain(module_obstacles why)
  message(FATAL_ERROR "The tests, benchmarks and fuzz targets need every module, but ${why}.")
endif()
if(SLUICE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SLUICE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(SLUICE_BUILD_FUZZ)
  add_subdirectory(fuzz)
endif()
