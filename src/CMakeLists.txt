set(core_modules base buffer loop channel transport bootstrap codec handler testing)
list(TRANSFORM core_modules APPEND /*.cpp OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})

set(needs liburing>=2.3 libcares>=1.18)
set(obstacles "")
sluice_find_needs(sluice "${needs}" obstacles)
if(obstacles)
  sluice_explain(obstacles why)
  message(FATAL_ERROR "Sluice cannot be built, because ${why}.")
endif()

sluice_add_library(sluice sluice SOURCES ${sources} NEEDS ${needs})
target_compile_features(sluice PUBLIC cxx_std_23)
target_include_directories(sluice PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sluice PUBLIC Threads::Threads)
# Later versions deprecate calls for which 1.18 has no other.
set_source_files_properties(transport/names/ares_session.cpp PROPERTIES COMPILE_DEFINITIONS CARES_NO_DEPRECATED)

# Each module is one translation unit, which takes a quarter of the time. The way of a write stays apart, because it
# inlines all that it can see.
set_target_properties(sluice PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE within)
  string(REGEX MATCH "^[^/]+" module ${within})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${module})
endforeach()
set_source_files_properties(channel/channel_write.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(optional_modules "")
set(module_obstacles "")
foreach(module IN LISTS all_optional_modules)
  add_subdirectory(${module})
  get_property(obstacles GLOBAL PROPERTY sluice_${module}_obstacles)
  if(obstacles)
    list(APPEND module_obstacles ${obstacles})
  else()
    list(APPEND optional_modules ${module})
  endif()
endforeach()
set(optional_modules "${optional_modules}" PARENT_SCOPE)
set(module_obstacles "${module_obstacles}" PARENT_SCOPE)

# For the project's own programs. Tests call the libraries of others too, which a shared library does not pass on.
add_library(sluice_whole INTERFACE)
list(TRANSFORM optional_modules PREPEND sluice_ OUTPUT_VARIABLE libraries)
foreach(library IN LISTS libraries ITEMS sluice)
  target_link_libraries(sluice_whole INTERFACE ${library}
                        $<LINK_ONLY:$<TARGET_NAME_IF_EXISTS:PkgConfig::${library}_needs>>)
endforeach()
