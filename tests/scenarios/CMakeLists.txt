find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(scenarios ${sources} ../budgets/heap_counter.cpp)
compile_together(scenarios 8)
set_source_files_properties(main.cpp ../budgets/heap_counter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_options(scenarios PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(scenarios PRIVATE ..)
target_link_libraries(scenarios PRIVATE sluice_whole test_pki CLI11::CLI11)

# Without optimisation and under a sanitizer, a seed takes some thirty times as long.
add_test(NAME scenarios.hold_on_the_first_seeds COMMAND scenarios $<IF:$<CONFIG:Release>,20000,500> --jobs 1)
set_tests_properties(scenarios.hold_on_the_first_seeds PROPERTIES TIMEOUT 600)
