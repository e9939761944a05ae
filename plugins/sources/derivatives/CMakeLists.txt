envrack_ship_plugin(derivatives derivatives.cpp front_month.cpp options.cpp chain.cpp)
