set(sources choice_steering.cpp order_steering.cpp policies.cpp sides.cpp steering.cpp
  weight_steering.cpp)
envrack_ship_plugin(trading_policies ${sources})
target_link_libraries(plugin_trading_policies PRIVATE envrack::zones)
