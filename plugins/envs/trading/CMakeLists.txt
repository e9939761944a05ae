envrack_ship_plugin(trading trading.cpp execution_bars.cpp episode_bounds.cpp)
target_link_libraries(plugin_trading PRIVATE envrack::zones)
