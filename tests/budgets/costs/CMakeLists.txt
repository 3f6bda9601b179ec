add_library(services INTERFACE)
target_sources(services INTERFACE client_services.cpp customer.cpp services.cpp)
target_compile_definitions(services INTERFACE SLUICE_SERVED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/files")
target_include_directories(services INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(services INTERFACE sluice_whole test_pki)

# All of it is optimised. The linker could otherwise give the library a slow copy of an inline function.
add_executable(costs EXCLUDE_FROM_ALL main.cpp stage.cpp ../heap_counter.cpp ../../support/peer.cpp)
compile_together(costs 0)
set_source_files_properties(../heap_counter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(costs PRIVATE ${library_options})
target_link_libraries(costs PRIVATE services)

if(CMAKE_BUILD_TYPE STREQUAL "Release")
  set_target_properties(costs PROPERTIES EXCLUDE_FROM_ALL OFF)
  set(toolchain "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_CXX_FLAGS}")
  set(settings SLUICE_COSTS=$<TARGET_FILE:costs> "SLUICE_TOOLCHAIN=${toolchain}")
  add_python_tests(costs ${settings})
  add_custom_target(refresh_budgets VERBATIM
                    COMMAND ${CMAKE_COMMAND} -E env ${settings} ${Python3_EXECUTABLE} -B
                            ${CMAKE_CURRENT_SOURCE_DIR}/budgets_test.py --refresh)
  add_dependencies(refresh_budgets costs)
endif()
