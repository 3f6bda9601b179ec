# How the libraries are built: the core, and the optional modules. Each module is a library of its own, built on the
# public API alone, so that a program links only the third-party libraries that it uses.

# Joins so many of a target's files, or with 0 all, into one translation unit. That takes far less time.
function(compile_together target count)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE ${count})
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
endfunction()

# Makes the target `library`, which users know as sluice::<name>. Its NEEDS must have been found.
function(sluice_add_library library name)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "SOURCES;NEEDS;USES")
  add_library(${library} ${given_SOURCES})
  add_library(sluice::${name} ALIAS ${library})
  compile_together(${library} 0)
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${library} PUBLIC ${given_USES})
  if(given_NEEDS)
    target_link_libraries(${library} PRIVATE PkgConfig::${library}_needs)
  endif()

  # The headers inline the path of a message and options gain fields, so any release may change the ABI.
  set_target_properties(${library} PROPERTIES
    EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SLUICE_NEEDS "${given_NEEDS}" SLUICE_USES "${given_USES}")
  set_property(TARGET ${library} APPEND PROPERTY INSTALL_RPATH $ORIGIN)

  # Even a static library may end up in a shared one. Nothing replaces Sluice's functions from outside, so they
  # inline and call each other as they do in a program. Data stays replaceable: a message's tag must be one object.
  # The visibility is set because a project around this one may hide everything.
  set_target_properties(${library} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN ON DEFINE_SYMBOL "")
  target_compile_options(${library} PRIVATE ${library_options} -fno-semantic-interposition -ftls-model=initial-exec)
  target_link_options(${library} PRIVATE LINKER:-Bsymbolic-functions)

  # Within another project, only what that project links is compiled.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT SLUICE_INSTALL)
    set_target_properties(${library} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Makes sluice::<name> from the sources of the calling folder, unless something stands in the way. NEEDS are
# pkg-config modules, and USES are Sluice's. The global property sluice_<name>_obstacles says what stopped it.
function(add_optional_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "NEEDS;USES")
  string(TOUPPER SLUICE_WITH_${name} switch)
  sluice_switch(${switch} AUTO "Build sluice::${name}")
  list(TRANSFORM module_USES PREPEND sluice_)

  set(obstacles "")
  if(${switch})
    foreach(used IN LISTS module_USES)
      get_property(inherited GLOBAL PROPERTY ${used}_obstacles)
      list(APPEND obstacles ${inherited})
    endforeach()
    sluice_find_needs(sluice_${name} "${module_NEEDS}" obstacles)
    sluice_decide(sluice::${name} ${switch} obstacles)
  else()
    set(obstacles "${switch} is OFF")
  endif()
  set_property(GLOBAL PROPERTY sluice_${name}_obstacles ${obstacles})

  if(NOT obstacles)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    sluice_add_library(sluice_${name} ${name} SOURCES ${sources} NEEDS ${module_NEEDS} USES ${module_USES} sluice)
  endif()
endfunction()
