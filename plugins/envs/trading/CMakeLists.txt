envrack_ship_plugin(trading trading.cpp bars.cpp episodes.cpp)
target_link_libraries(plugin_trading PRIVATE envrack::zones)
