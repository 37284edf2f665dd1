# The C interface's test programs. tests/src/c.rs builds and runs them.
cmake_minimum_required(VERSION 3.20)
project(calls C)

set(CMAKE_C_STANDARD 99)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
add_subdirectory(../../core/capi cloudgap)
add_subdirectory(../../core/capi/example/board board)
link_libraries(cloudgap board)

# One program under two names, so that a test and a workload can build it at the same time.
add_executable(monitor monitor.c host.c)
add_executable(decisions monitor.c host.c)
add_executable(survey survey.c host.c)

if(EXISTS "${FILES}/guide.h")
  # The manual's firmware, once for each monitor.
  add_custom_target(guides)
  file(GLOB monitors "${FILES}/*.cgm")
  foreach(monitor IN LISTS monitors)
    cmake_path(GET monitor STEM name)
    add_executable(${name} guide.c host.c)
    target_include_directories(${name} PRIVATE "${FILES}")
    cloudgap_embed(${name} room "${monitor}")
    add_dependencies(guides ${name})
  endforeach()
elseif(FILES)
  add_executable(calls calls.c solvers.c files.c host.c)
  cloudgap_embed(calls net "${FILES}/net.cgm")
  cloudgap_embed(calls map "${FILES}/map.cgm")
  cloudgap_embed(calls shapes "${FILES}/shapes.cgg")
  cloudgap_embed(calls guard "${FILES}/guard.cgm")
endif()
