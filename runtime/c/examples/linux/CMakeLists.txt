cmake_minimum_required(VERSION 3.21)
project(recommend C)

add_subdirectory(../.. pocketrec)

add_executable(recommend main.c)
target_compile_options(recommend PRIVATE -Wall -Wextra -Werror)
target_link_libraries(recommend PRIVATE pocketrec)
