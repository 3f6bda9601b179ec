# What `cmake --install` lays down, so that `find_package(sluice)` gives `sluice::sluice`.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)

install(TARGETS sluice EXPORT sluice-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/sluice TYPE INCLUDE)
install(EXPORT sluice-targets NAMESPACE sluice:: DESTINATION ${package_folder})

get_target_property(library_type sluice TYPE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/sluice-config.cmake.in sluice-config.cmake @ONLY)
write_basic_package_version_file(sluice-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sluice-config.cmake ${PROJECT_BINARY_DIR}/sluice-config-version.cmake
        DESTINATION ${package_folder})
