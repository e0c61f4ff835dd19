cmake_minimum_required(VERSION 3.21)
project(tests C)

add_subdirectory(../../runtime/c pocketrec)

add_compile_options(-std=c11 -pedantic -Wall -Wextra -Werror)
add_link_options(LINKER:--fatal-warnings)
link_libraries(pocketrec)
if(CMAKE_CROSSCOMPILING)
  set(board ../../runtime/c/examples/cortex-m4/startup.c strict.c)
  add_compile_options(-mno-unaligned-access)
  add_link_options(LINKER:--wrap=main)
else()
  add_library(slots MODULE slots.c)
endif()

add_executable(api api.c ${board})
add_executable(owner owner.c ${board})
add_executable(placement placement.c ${board})
