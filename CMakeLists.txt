cmake_minimum_required(VERSION 3.21)
project(envrack VERSION 0.2.0 LANGUAGES C CXX)

option(ENVRACK_TESTS "Build the tests and benchmarks" OFF)
option(ENVRACK_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/settings.cmake)
include(cmake/units.cmake)

add_subdirectory(sdk)
add_subdirectory(framework)
add_subdirectory(plugins)
if(ENVRACK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(ENVRACK_UNITS)
  envrack_make_units(${PROJECT_SOURCE_DIR})
endif()
