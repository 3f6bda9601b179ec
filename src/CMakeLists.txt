file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(sluice ${sources})
add_library(sluice::sluice ALIAS sluice)

target_compile_features(sluice PUBLIC cxx_std_23)
target_include_directories(sluice PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

pkg_check_modules(libcares REQUIRED IMPORTED_TARGET GLOBAL libcares>=1.18)
target_link_libraries(sluice PUBLIC Threads::Threads PRIVATE PkgConfig::liburing PkgConfig::libcares)
# Later versions deprecate calls for which 1.18 has no other.
set_source_files_properties(transport/ares_session.cpp PROPERTIES COMPILE_DEFINITIONS CARES_NO_DEPRECATED
                                                                  SKIP_PRECOMPILE_HEADERS ON)

# Other builds go without, so that they notice a missing include.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE STREQUAL "Debug")
  target_precompile_headers(sluice PRIVATE ${heavy_standard_headers})
endif()
