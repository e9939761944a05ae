envrack_ship_plugin(trained trained.cpp)
envrack_cold(trained.cpp)
