envrack_ship_plugin(derivatives derivatives.cpp front_month.cpp options.cpp chain.cpp)
target_link_libraries(plugin_derivatives PRIVATE envrack::zones)
