# Finds the libraries of others, for the build and for the installed package alike.
#
# A need is a pkg-config module, such as `zlib` or `openssl>=3`. An obstacle is a clause that says why something
# cannot be had, and what to do about it.

# Sets `result` to the Debian package that meets a need, or that holds a CMake package.
function(sluice_debian_package need result)
  set(package_for_CLI11 libcli11-dev)
  set(package_for_libbrotlidec libbrotli-dev)
  set(package_for_libbrotlienc libbrotli-dev)
  set(package_for_libcares libc-ares-dev)
  set(package_for_libcrypto libssl-dev)
  set(package_for_libnghttp2 libnghttp2-dev)
  set(package_for_liburing liburing-dev)
  set(package_for_libzstd libzstd-dev)
  set(package_for_openssl libssl-dev)
  set(package_for_pkg-config pkgconf)
  set(package_for_simdjson libsimdjson-dev)
  set(package_for_tsl-robin-map robin-map-dev)
  set(package_for_zlib zlib1g-dev)

  string(REGEX REPLACE ">=.*" "" name ${need})
  if(NOT DEFINED package_for_${name})
    message(FATAL_ERROR "Name Debian's package for ${name} in ${CMAKE_CURRENT_FUNCTION_LIST_FILE}.")
  endif()
  set(${result} ${package_for_${name}} PARENT_SCOPE)
endfunction()

# Adds to the list `list_name` that a need is not met.
function(sluice_note_missing who_needs need list_name)
  sluice_debian_package(${need} package)
  set(${list_name} ${${list_name}} "${who_needs} ${need} (on Debian, install ${package})" PARENT_SCOPE)
endfunction()

# Makes the target PkgConfig::<library>_needs, or adds obstacles to the list `list_name`.
function(sluice_find_needs library needs list_name)
  if(NOT needs)
    return()
  endif()
  string(REGEX REPLACE "^sluice_" "sluice::" shown ${library})
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${library}_needs QUIET IMPORTED_TARGET GLOBAL ${needs})
  else()
    set(needs "")
    sluice_note_missing("${shown} needs" pkg-config ${list_name})
  endif()
  if(NOT ${library}_needs_FOUND)
    foreach(need IN LISTS needs)
      pkg_check_modules(sluice_probe QUIET ${need})
      if(NOT sluice_probe_FOUND)
        sluice_note_missing("${shown} needs" ${need} ${list_name})
      endif()
    endforeach()
  endif()
  return(PROPAGATE ${list_name})
endfunction()

# Sets `result` to the obstacles in the list `list_name`, as one clause.
function(sluice_explain list_name result)
  list(REMOVE_DUPLICATES ${list_name})
  list(JOIN ${list_name} ", and " ${result})
  return(PROPAGATE ${result})
endfunction()
