envrack_ship_plugin(simulated simulated.cpp settings.cpp market.cpp carry.cpp plain.cpp engine.cpp
  matching.cpp exits.cpp)
target_link_libraries(plugin_simulated PRIVATE envrack::zones)
envrack_together(carry.cpp engine.cpp exits.cpp matching.cpp)
envrack_cold(settings.cpp market.cpp)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These passes turn the loop's selects back into branches, and then it is not vectorised.
  set_property(SOURCE plain.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-thread-jumps -fno-tree-pre -fno-tree-sink)
endif()
