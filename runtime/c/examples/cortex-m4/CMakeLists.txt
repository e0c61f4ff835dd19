cmake_minimum_required(VERSION 3.21)
project(firmware C)

set(MODEL "${PROJECT_SOURCE_DIR}/../../../examples/shelf.pocketrec" CACHE FILEPATH "The model to link in")
find_program(POCKETREC_PROGRAM pocketrec REQUIRED)
add_custom_command(OUTPUT model.h COMMAND ${POCKETREC_PROGRAM} export ${MODEL} --as c -o model.h DEPENDS ${MODEL} VERBATIM)

add_subdirectory(../.. pocketrec)

add_executable(firmware main.c startup.c model.h)
target_include_directories(firmware PRIVATE ${PROJECT_BINARY_DIR})
target_compile_options(firmware PRIVATE -Wall -Wextra -Werror)
target_link_libraries(firmware PRIVATE pocketrec)
