# Optional, so that a build with no muParser, such as a cross build, still gives everything else.
find_package(muparser CONFIG QUIET)
if(NOT muparser_FOUND)
  message(STATUS "muParser was not found, so the reward 'formula' is left out")
  return()
endif()
envrack_ship_plugin(formula formula.cpp)
target_link_libraries(plugin_formula PRIVATE muparser::muparser)
