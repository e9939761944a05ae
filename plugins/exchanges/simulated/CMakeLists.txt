envrack_ship_plugin(simulated simulated.cpp settings.cpp market.cpp carry.cpp engine.cpp
  matching.cpp exits.cpp)
target_link_libraries(plugin_simulated PRIVATE envrack::zones)
envrack_together(carry.cpp engine.cpp exits.cpp matching.cpp)
envrack_cold(settings.cpp market.cpp)
