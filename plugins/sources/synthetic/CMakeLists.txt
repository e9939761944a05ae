envrack_ship_plugin(synthetic synthetic.cpp market.cpp side_tables.cpp)
