# The classes of samples.proto, for the tests and the fuzz target.
include_guard(GLOBAL)
find_package(Protobuf REQUIRED)

# They are generated while configuring, because clang-tidy needs them in a folder where nothing is built.
set(generated ${PROJECT_BINARY_DIR}/protobuf_samples)
file(MAKE_DIRECTORY ${generated})
if(${CMAKE_CURRENT_LIST_DIR}/samples.proto IS_NEWER_THAN ${generated}/samples.pb.cc)
  execute_process(COMMAND ${Protobuf_PROTOC_EXECUTABLE} --cpp_out=${generated} samples.proto
                  WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/samples.proto)

add_library(protobuf_samples STATIC EXCLUDE_FROM_ALL ${generated}/samples.pb.cc)
target_compile_options(protobuf_samples PRIVATE -O0 -w)
target_include_directories(protobuf_samples SYSTEM PUBLIC ${generated})
target_link_libraries(protobuf_samples PUBLIC protobuf::libprotobuf)
