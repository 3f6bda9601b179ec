# What `cmake --install` lays down, so that `find_package(sluice)` gives `sluice::sluice`, and its
# COMPONENTS give the optional modules.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)

install(TARGETS sluice EXPORT sluice-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/sluice TYPE INCLUDE)
install(EXPORT sluice-targets NAMESPACE sluice:: DESTINATION ${package_folder})

# Each module has a file of its own, so that a program needs only the libraries of those that it asks for.
foreach(module IN LISTS optional_modules)
  install(TARGETS sluice_${module} EXPORT sluice-${module}-targets)
  install(EXPORT sluice-${module}-targets NAMESPACE sluice:: DESTINATION ${package_folder})
  get_target_property(needs sluice_${module} SLUICE_NEEDS)
  get_target_property(uses sluice_${module} SLUICE_USES)
  string(APPEND module_table "set(sluice_${module}_needs \"${needs}\")\nset(sluice_${module}_uses \"${uses}\")\n")
endforeach()

get_target_property(library_type sluice TYPE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/sluice-config.cmake.in sluice-config.cmake @ONLY)
write_basic_package_version_file(sluice-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sluice-config.cmake ${PROJECT_BINARY_DIR}/sluice-config-version.cmake
        DESTINATION ${package_folder})
