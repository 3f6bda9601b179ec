find_package(CLI11 REQUIRED)
find_package(tsl-robin-map REQUIRED)

add_library(example_command_line STATIC command_line.cpp)
target_link_libraries(example_command_line PUBLIC sluice_whole PRIVATE CLI11::CLI11)

# Optimising CLI11 takes longer than building all the rest.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

# One program for each of the other files.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources command_line.cpp)
list(TRANSFORM sources REPLACE "\\.cpp$" "" OUTPUT_VARIABLE names)
foreach(name IN LISTS names)
  add_executable(example_${name} ${name}.cpp)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE example_command_line)
endforeach()
target_link_libraries(example_fetch PRIVATE CLI11::CLI11)
target_link_libraries(example_kv PRIVATE tsl::robin_map)
