envrack_ship_plugin(gibbs gibbs.cpp weights.cpp)
