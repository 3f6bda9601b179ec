# What `cmake --install` lays down: the libraries that were built, their headers, and the files by which
# find_package and pkg-config find them. No file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sluice_development)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)
list(TRANSFORM optional_modules PREPEND sluice_ OUTPUT_VARIABLE libraries)
list(PREPEND libraries sluice)

# Installs a library's file for pkg-config.
function(sluice_install_pc_file library requirements)
  list(JOIN requirements ", " requirements)
  string(REPLACE ">=" " >= " requirements "${requirements}")
  file(RELATIVE_PATH way_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/library.pc.in pkgconfig/${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Each library has files of its own, so that a program needs only what stands behind those that it asks for.
set(library_table "")
set(users_needs "")
foreach(library IN LISTS libraries)
  install(TARGETS ${library} EXPORT ${library}-targets
          LIBRARY COMPONENT sluice_runtime NAMELINK_COMPONENT sluice_development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${library}-targets NAMESPACE sluice:: DESTINATION ${package_folder})

  # No public header shows another's library, so only those who link statically have to find them.
  set(needs "")
  if(NOT BUILD_SHARED_LIBS)
    get_property(needs TARGET ${library} PROPERTY SLUICE_NEEDS)
  endif()
  get_property(uses TARGET ${library} PROPERTY SLUICE_USES)
  list(APPEND users_needs ${needs})
  string(APPEND library_table "  set(${library}_needs ${needs})\n  set(${library}_uses ${uses})\n")
  list(TRANSFORM uses APPEND " = ${PROJECT_VERSION}")
  set(requirements ${uses} ${needs})
  sluice_install_pc_file(${library} "${requirements}")
endforeach()

set(without_absent_modules "")
foreach(module IN LISTS all_optional_modules)
  if(NOT module IN_LIST optional_modules)
    list(APPEND without_absent_modules REGEX "/sluice/${module}(\\.hpp)?$" EXCLUDE)
    get_property(obstacles GLOBAL PROPERTY sluice_${module}_obstacles)
    sluice_explain(obstacles why)
    string(APPEND library_table "  set(sluice_${module}_left_out_because \"${why}\")\n")
  endif()
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/sluice TYPE INCLUDE ${without_absent_modules})

configure_file(${CMAKE_CURRENT_LIST_DIR}/sluice-config.cmake.in sluice-config.cmake @ONLY)
write_basic_package_version_file(sluice-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sluice-config.cmake ${PROJECT_BINARY_DIR}/sluice-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/needs.cmake
        DESTINATION ${package_folder})
