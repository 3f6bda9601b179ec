# The optional modules. Each is a library of its own, built on the public API alone, so that a program links only
# the third-party libraries that it uses.

# Joins so many of a target's files, or with 0 all, into one translation unit. That takes far less time.
function(compile_together target count)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${count})
  endif()
endfunction()

# Makes sluice::<name> from the sources of the calling folder. NEEDS are pkg-config modules, and USES are Sluice's.
function(add_optional_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "NEEDS;USES")
  foreach(used IN LISTS module_USES)
    if(NOT TARGET sluice::${used})
      message(FATAL_ERROR "sluice::${name} needs sluice::${used}: build both, or leave both out.")
    endif()
  endforeach()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(sluice_${name} ${sources})
  add_library(sluice::${name} ALIAS sluice_${name})
  set_target_properties(sluice_${name} PROPERTIES EXPORT_NAME ${name} SLUICE_NEEDS "${module_NEEDS}"
                                                  SLUICE_USES "${module_USES}")
  compile_together(sluice_${name} 0)
  target_compile_options(sluice_${name} PRIVATE ${library_options})
  target_include_directories(sluice_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)

  list(TRANSFORM module_USES PREPEND sluice::)
  target_link_libraries(sluice_${name} PUBLIC sluice::sluice ${module_USES})
  if(module_NEEDS)
    pkg_check_modules(sluice_${name}_needs REQUIRED IMPORTED_TARGET GLOBAL ${module_NEEDS})
    target_link_libraries(sluice_${name} PRIVATE PkgConfig::sluice_${name}_needs)
  endif()
endfunction()
