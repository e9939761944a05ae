# Optional, as the reward `formula` is.
envrack_absent_plugin(derived COMPONENTS source:derived
  ADVICE "It needs muParser. Install it (on Debian, libmuparser-dev), and build again.")
find_package(muparser CONFIG QUIET)
if(NOT muparser_FOUND)
  message(STATUS "muParser was not found, so the source 'derived' is left out")
  return()
endif()
envrack_ship_plugin(derived derived.cpp evaluator.cpp functions.cpp panel.cpp plan.cpp)
envrack_together(derived.cpp evaluator.cpp panel.cpp plan.cpp)
target_link_libraries(plugin_derived PRIVATE muparser::muparser)
