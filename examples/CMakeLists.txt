find_package(CLI11 REQUIRED)

add_library(example_command_line STATIC command_line.cpp)
target_link_libraries(example_command_line PUBLIC sluice_whole PRIVATE CLI11::CLI11)

foreach(name IN ITEMS chat echo fetch handoff hello_client hello_server http line line_coroutine offload proxy rpc
                      rpc_client timers udp_echo web_chat)
  add_executable(example_${name} ${name}.cpp)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE example_command_line)
endforeach()
target_link_libraries(example_fetch PRIVATE CLI11::CLI11)
