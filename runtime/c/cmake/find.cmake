# pocketrec_find(VARIABLE [FLAGS...]) sets VARIABLE to the library for the C compiler with these
# flags besides the project's own. A kit has it ready; a checkout builds it, in `pocketrec_cargo`.

set(POCKETREC_LIBRARY "" CACHE STRING "The library to link, if not the one that the compiler's flags choose")

function(pocketrec_choose variable)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  else()
    set(language CXX)
  endif()
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  get_directory_property(options COMPILE_OPTIONS)
  list(JOIN options " " options)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_${language}_COMPILER_ARG1} ${CMAKE_${language}_FLAGS}
    ${CMAKE_${language}_FLAGS_${build_type}} ${options}")
  list(APPEND flags ${ARGN})
  # Only these say what the processor is; @FILE holds more of them.
  list(TRANSFORM flags REPLACE "^SHELL:" "")
  list(FILTER flags INCLUDE REGEX "^(-m|--target=|@)")
  if(CMAKE_${language}_COMPILER_TARGET AND CMAKE_${language}_COMPILER_ID MATCHES Clang)
    list(PREPEND flags "--target=${CMAKE_${language}_COMPILER_TARGET}")
  endif()
  execute_process(
    COMMAND "${CMAKE_${language}_COMPILER}" ${flags} -E -P -x c "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/choose.c"
    OUTPUT_VARIABLE name ERROR_QUIET)
  string(STRIP "${name}" name)
  if(name STREQUAL "none")
    set(name "")
  endif()
  list(JOIN flags " " flags)
  set(${variable} "${name}" PARENT_SCOPE)
  set(${variable}_for "`${CMAKE_${language}_COMPILER} ${flags}`" PARENT_SCOPE)
endfunction()

function(pocketrec_find variable)
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  if(POCKETREC_LIBRARY)
    set(name "${POCKETREC_LIBRARY}")
    set(name_for "POCKETREC_LIBRARY=${name}")
  else()
    pocketrec_choose(name ${ARGN})
  endif()

  if(IS_DIRECTORY "${root}/lib")
    set(library "${root}/lib/${name}/libpocketrec.a")
    if(NOT EXISTS "${library}")
      file(GLOB names RELATIVE "${root}/lib" "${root}/lib/*")
      list(JOIN names ", " names)
      message(FATAL_ERROR "No pocketrec library in this kit fits ${name_for}. The kit has: ${names}. "
        "If your CPU flags are set on a target, where they cannot be seen from here, "
        "set POCKETREC_LIBRARY to one of these.")
    endif()
    if(DEFINED POCKETREC_FEATURES)
      message(WARNING "POCKETREC_FEATURES has no effect on a kit, whose libraries are already built.")
    endif()
    message(STATUS "pocketrec: using the library ${name}")
    set(${variable} "${library}" PARENT_SCOPE)
    return()
  endif()

  set(POCKETREC_TARGET "" CACHE STRING "The Rust target, if not the one that the compiler's flags choose")
  set(POCKETREC_FEATURES default CACHE STRING "Cargo features, separated by commas")
  set(POCKETREC_CARGO_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
  if(POCKETREC_TARGET)
    set(name "${POCKETREC_TARGET}")
  elseif(NOT CMAKE_CROSSCOMPILING AND NOT POCKETREC_LIBRARY AND NOT name MATCHES "^(arm|helium|rv32|linux_i686)")
    set(name "") # Rust knows best what this machine is
  elseif(NOT name)
    message(FATAL_ERROR "No pocketrec library fits ${name_for}. Set POCKETREC_TARGET to the chip's Rust target.")
  endif()
  find_program(POCKETREC_CARGO cargo NO_CMAKE_FIND_ROOT_PATH)
  if(NOT POCKETREC_CARGO)
    message(FATAL_ERROR "A checkout of pocketrec builds its library with Cargo, which is not on the path. "
      "Install Rust, or use the C kit, which needs only a C compiler: see docs/c-kit.md.")
  endif()

  set(library "${CMAKE_CURRENT_BINARY_DIR}/libpocketrec.a")
  add_custom_target(pocketrec_cargo
    COMMAND "${CMAKE_COMMAND}" "-DLIBRARY=${name}" "-DOUTPUT=${library}" "-DFEATURES=${POCKETREC_FEATURES}"
            "-DCARGO_DIR=${POCKETREC_CARGO_DIR}" "-DCROSS=${POCKETREC_CROSS}" "-DAR=${CMAKE_AR}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/build.cmake"
    BYPRODUCTS "${library}"
    VERBATIM)
  set(${variable} "${library}" PARENT_SCOPE)
endfunction()
