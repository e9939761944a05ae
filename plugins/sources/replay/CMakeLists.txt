envrack_ship_plugin(replay replay.cpp)
target_link_libraries(plugin_replay PRIVATE envrack::zones)
envrack_optimise_lightly(plugin_replay)
