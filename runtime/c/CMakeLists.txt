# Builds the library with Cargo. In your project:
#
#   set(POCKETREC_TARGET thumbv7em-none-eabihf)
#   add_subdirectory(path/to/pocketrec/runtime/c pocketrec)
#   target_link_libraries(firmware PRIVATE pocketrec)
cmake_minimum_required(VERSION 3.21)

set(POCKETREC_TARGET "" CACHE STRING "The Rust target; empty for this machine")
set(POCKETREC_FEATURES default CACHE STRING "Cargo features, separated by commas")
set(POCKETREC_CARGO_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
set(POCKETREC_CARGO_BUILD "" CACHE STRING "Stands in for `cargo build --target ...`")

if(CMAKE_CROSSCOMPILING AND NOT POCKETREC_TARGET)
  message(FATAL_ERROR "Set POCKETREC_TARGET to the chip's Rust target, such as thumbv7em-none-eabihf")
endif()

if(POCKETREC_CARGO_BUILD)
  set(build ${POCKETREC_CARGO_BUILD})
elseif(POCKETREC_TARGET)
  set(build cargo build --target ${POCKETREC_TARGET})
else()
  set(build cargo build)
endif()
cmake_path(APPEND POCKETREC_CARGO_DIR ${POCKETREC_TARGET} release libpocketrec.a OUTPUT_VARIABLE library)

add_custom_target(pocketrec_cargo
  COMMAND ${build} --quiet --release --locked --no-default-features "--features=${POCKETREC_FEATURES}"
          --target-dir "${POCKETREC_CARGO_DIR}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS "${library}"
  VERBATIM)

add_library(pocketrec INTERFACE)
add_dependencies(pocketrec pocketrec_cargo)
target_include_directories(pocketrec INTERFACE include)
target_link_libraries(pocketrec INTERFACE "${library}")
# Leaves out the functions that the program does not call.
target_link_options(pocketrec INTERFACE "$<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip,LINKER:--gc-sections>")
