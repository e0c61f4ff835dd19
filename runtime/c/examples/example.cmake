# example(NAME USUAL_MODEL SOURCES...) builds a program with a model linked in, for this machine or,
# with cortex-m4/toolchain.cmake, for the emulated board.
set(MODEL "" CACHE FILEPATH "A model to export and link in, instead of the example's own")
add_subdirectory("${CMAKE_CURRENT_LIST_DIR}/.." pocketrec)

function(example name usual_model)
  set(examples "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  # A kit has the model exported already.
  if(NOT MODEL AND EXISTS "${PROJECT_SOURCE_DIR}/model.c")
    set(exported "${PROJECT_SOURCE_DIR}")
  else()
    if(NOT MODEL)
      set(MODEL "${examples}/../../examples/${usual_model}")
    endif()
    set(exported "${PROJECT_BINARY_DIR}")
    find_program(POCKETREC_PROGRAM pocketrec REQUIRED)
    add_custom_command(OUTPUT "${exported}/model.c" "${exported}/model.h"
      COMMAND "${POCKETREC_PROGRAM}" export "${MODEL}" --as c -o model.c DEPENDS "${MODEL}" VERBATIM)
  endif()

  add_executable(${name} ${ARGN} "${exported}/model.c")
  if(CMAKE_CROSSCOMPILING)
    target_sources(${name} PRIVATE "${examples}/cortex-m4/startup.c")
  endif()
  target_include_directories(${name} PRIVATE "${exported}")
  target_compile_options(${name} PRIVATE -std=c99 -pedantic -Wall -Wextra -Werror)
  target_link_options(${name} PRIVATE LINKER:--fatal-warnings)
  target_link_libraries(${name} PRIVATE pocketrec)
endfunction()
