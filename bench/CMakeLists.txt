find_package(CLI11 REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(PkgConfig REQUIRED)
pkg_check_modules(bench_liburing REQUIRED IMPORTED_TARGET liburing>=2.3)
pkg_check_modules(bench_openssl REQUIRED IMPORTED_TARGET openssl>=3)
pkg_check_modules(bench_nghttp2 REQUIRED IMPORTED_TARGET libnghttp2>=1.49)

# Optimising CLI11 takes long and gains nothing. The library is shared so that the linker cannot give a program
# these unoptimised copies of the standard templates in place of its own.
add_library(bench_command_line SHARED support/command_line.cpp)
target_compile_options(bench_command_line PRIVATE -O0)
target_include_directories(bench_command_line PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_command_line PRIVATE CLI11::CLI11)

# The load and the peers do not link Sluice, so that a fault in the library cannot hide in the tools that measure it.
add_library(bench_support STATIC support/poller.cpp support/socket.cpp support/system.cpp)
target_link_libraries(bench_support PUBLIC bench_command_line)

add_library(bench_tls STATIC support/tls.cpp)
target_link_libraries(bench_tls PUBLIC bench_support PkgConfig::bench_openssl)

add_executable(load
  load/broadcast_workload.cpp
  load/connect_workload.cpp
  load/connection.cpp
  load/content.cpp
  load/datagram_link.cpp
  load/http.cpp
  load/http2.cpp
  load/http2_frames.cpp
  load/http2_headers.cpp
  load/http_requests.cpp
  load/idle_workload.cpp
  load/latencies.cpp
  load/main.cpp
  load/mqtt.cpp
  load/opening.cpp
  load/over_tls.cpp
  load/paced_workload.cpp
  load/pipeline_workload.cpp
  load/protocols.cpp
  load/redis.cpp
  load/response_head.cpp
  load/script.cpp
  load/trickle_workload.cpp
  load/websocket.cpp)
target_link_libraries(load PRIVATE bench_support bench_tls PkgConfig::bench_nghttp2)

add_executable(floor
  peers/floor/broadcast_floor.cpp
  peers/floor/epoll_floor.cpp
  peers/floor/http2_responder.cpp
  peers/floor/main.cpp
  peers/floor/uring_floor.cpp)
target_link_libraries(floor PRIVATE bench_support bench_tls PkgConfig::bench_nghttp2 PkgConfig::bench_liburing)

foreach(target IN ITEMS bench_support load floor)
  compile_together(${target} 0)
  target_compile_options(${target} PRIVATE ${library_options})
endforeach()

add_executable(asio_server peers/asio/main.cpp)
target_link_libraries(asio_server PRIVATE bench_support Boost::headers Threads::Threads)

# Only compile_time.py uses it. This gives the linter its flags.
add_executable(beast_server EXCLUDE_FROM_ALL peers/beast/small_server.cpp)
target_link_libraries(beast_server PRIVATE Boost::headers Threads::Threads)

foreach(name IN ITEMS loops micro)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE sluice::sluice bench_command_line)
endforeach()

add_executable(client client/future_works.cpp client/line_works.cpp client/main.cpp client/protocol_works.cpp)
target_link_libraries(client PRIVATE sluice::http2 sluice::redis sluice::websocket bench_command_line)
compile_together(client 0)

# These are servers like the examples, with the same flags.
foreach(name IN ITEMS mqtt_acknowledger redis_echo shapes)
  add_executable(${name} ${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${name} PRIVATE example_command_line)
endforeach()

file(GLOB feature_sources CONFIGURE_DEPENDS features/*.cpp)
add_executable(features ${feature_sources})
target_link_libraries(features PRIVATE sluice_whole bench_command_line)
compile_together(features 0)
target_compile_options(features PRIVATE ${library_options})
