# The parts that a build can do without. Each has a switch: ON insists on the part, OFF leaves it out, and AUTO
# builds it if all that it needs is there.

function(sluice_switch switch default help)
  set(${switch} ${default} CACHE STRING "${help}: AUTO, ON or OFF")
  set_property(CACHE ${switch} PROPERTY STRINGS AUTO ON OFF)
endfunction()

# Adds an obstacle to the list `list_name` unless find_package can find this one.
function(sluice_find_cmake_package who_needs package list_name)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    sluice_note_missing("${who_needs}" ${package} ${list_name})
  endif()
  return(PROPAGATE ${list_name})
endfunction()

# If the list `list_name` holds obstacles, says that the part is left out, or fails if its switch insists on it.
function(sluice_decide part switch list_name)
  if(NOT ${list_name})
    return()
  endif()
  sluice_explain(${list_name} why)
  string(TOUPPER "${${switch}}" wish)
  if(NOT wish STREQUAL "AUTO")
    message(FATAL_ERROR "${switch} asks for ${part}, but ${why}.")
  endif()
  message(STATUS "Sluice: leaving out ${part}, because ${why}.")
endfunction()
