find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# Makes each *_test.py of the current folder a test named <group>.<file>, with the group as its label.
# Further arguments are NAME=VALUE settings for its environment.
function(add_python_tests group)
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE "_test\\.py$" "" name ${script})
    add_test(NAME ${group}.${name} COMMAND Python3::Interpreter -B -m unittest --verbose ${script}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${group}.${name} PROPERTIES LABELS ${group} TIMEOUT 300 ENVIRONMENT "${ARGN}")
  endforeach()
endfunction()
