set(core_modules base buffer loop channel transport bootstrap codec handler testing)
list(TRANSFORM core_modules APPEND /*.cpp OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
add_library(sluice ${sources})
add_library(sluice::sluice ALIAS sluice)

target_compile_features(sluice PUBLIC cxx_std_23)
target_compile_options(sluice PRIVATE ${library_options})
target_include_directories(sluice PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

pkg_check_modules(libcares REQUIRED IMPORTED_TARGET GLOBAL libcares>=1.18)
target_link_libraries(sluice PUBLIC Threads::Threads PRIVATE PkgConfig::liburing PkgConfig::libcares)
# Later versions deprecate calls for which 1.18 has no other.
set_source_files_properties(transport/names/ares_session.cpp PROPERTIES COMPILE_DEFINITIONS CARES_NO_DEPRECATED)

# Each module is one translation unit, which takes a quarter of the time. The way of a write stays apart, because it
# inlines all that it can see.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(sluice PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE within)
  string(REGEX MATCH "^[^/]+" module ${within})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${module})
endforeach()
set_source_files_properties(channel/channel_write.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(module IN LISTS optional_modules)
  add_subdirectory(${module})
endforeach()

# For the project's own programs.
add_library(sluice_whole INTERFACE)
list(TRANSFORM optional_modules PREPEND sluice:: OUTPUT_VARIABLE optional_targets)
target_link_libraries(sluice_whole INTERFACE sluice::sluice ${optional_targets})
