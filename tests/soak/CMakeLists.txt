find_package(CLI11 REQUIRED)

set(busy_sources client.cpp load.cpp run.cpp script.cpp server.cpp verdicts.cpp ../support/peer.cpp)
add_executable(soak main.cpp ${busy_sources})
set_source_files_properties(${busy_sources} PROPERTIES COMPILE_OPTIONS -O2)
target_include_directories(soak PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(soak PRIVATE sluice::sluice CLI11::CLI11)

add_test(NAME soak.a_short_run_passes COMMAND soak --connections 200 --seconds 3 --rate 1000)
set_tests_properties(soak.a_short_run_passes PROPERTIES TIMEOUT 120)
