# The reader's own project, around the lines that docs/c.md gives.
cmake_minimum_required(VERSION 3.20)
project(firmware C)

add_executable(firmware main.c)
target_compile_options(firmware PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Werror)
include(cloudgap.cmake)

add_subdirectory(core/capi/example/board board)
target_link_libraries(firmware PRIVATE board)
