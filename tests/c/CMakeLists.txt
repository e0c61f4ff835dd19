cmake_minimum_required(VERSION 3.21)
project(api C)

add_subdirectory(../../runtime/c pocketrec)

add_executable(api api.c)
if(CMAKE_CROSSCOMPILING)
  target_sources(api PRIVATE ../../runtime/c/examples/cortex-m4/startup.c)
endif()
target_compile_options(api PRIVATE -std=c11 -pedantic -Wall -Wextra -Werror)
target_link_libraries(api PRIVATE pocketrec)
