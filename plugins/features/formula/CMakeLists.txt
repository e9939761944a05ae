# Optional, as the reward `formula` is.
envrack_absent_plugin(formula_feature COMPONENTS feature:formula
  ADVICE "It needs muParser. Install it (on Debian, libmuparser-dev), and build again.")
find_package(muparser CONFIG QUIET)
if(NOT muparser_FOUND)
  message(STATUS "muParser was not found, so the feature 'formula' is left out")
  return()
endif()
envrack_ship_plugin(formula_feature formula.cpp)
target_link_libraries(plugin_formula_feature PRIVATE muparser::muparser)
