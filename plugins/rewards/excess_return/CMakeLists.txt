envrack_ship_plugin(excess_return benchmark.cpp excess_return.cpp)
target_link_libraries(plugin_excess_return PRIVATE envrack::zones)
