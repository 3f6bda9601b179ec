# A library of its own, since the scenarios and the fuzzers use it too. Whoever links it may call OpenSSL.
include_guard(GLOBAL)

add_library(test_pki STATIC ${CMAKE_CURRENT_LIST_DIR}/test_pki.cpp)
target_link_libraries(test_pki PUBLIC PkgConfig::sluice_tls_needs)
