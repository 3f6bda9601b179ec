cmake_minimum_required(VERSION 3.25)
project(sluice VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Event loops, channels, pipelines, pooled buffers and codecs for C++")

option(SLUICE_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_BUILD_TESTS "Build the tests" OFF)
option(SLUICE_BUILD_BENCH "Build the benchmarks and their C++ peers" OFF)
option(SLUICE_BUILD_FUZZ "Build the fuzz targets, which need Clang and AddressSanitizer" OFF)
option(SLUICE_INSTALL "Add the library to what `cmake --install` installs" ${PROJECT_IS_TOP_LEVEL})

# Each comes after those that it uses. The examples, tests and benchmarks need them all.
foreach(module IN ITEMS compression tls http http2 websocket json mqtt protobuf proxy_protocol redis socks)
  string(TOUPPER ${module} upper_name)
  option(SLUICE_WITH_${upper_name} "Build sluice::${module}" ON)
  if(SLUICE_WITH_${upper_name})
    list(APPEND optional_modules ${module})
  endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 23)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wnon-virtual-dtor)
  # GCC 12 sees overlapping copies in every `"text" + std::string`, which is its bug 105651.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(oldest_liburing 2.3)
pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing>=${oldest_liburing})

# Parsing these is most of the time that a file takes to compile without optimisation.
set(heavy_standard_headers <algorithm> <atomic> <chrono> <condition_variable> <expected> <functional> <memory>
    <mutex> <optional> <ranges> <span> <string> <thread> <vector>)

# A module is one translation unit, and in one that large GCC would stop inlining even the smallest functions.
set(library_options $<$<CXX_COMPILER_ID:GNU>:--param=large-unit-insns=1000000>)

include(cmake/modules.cmake)
add_subdirectory(src)

if(SLUICE_INSTALL)
  include(cmake/install.cmake)
endif()
if(SLUICE_BUILD_EXAMPLES)
  add_subdirectory(examples)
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
