envrack_ship_plugin(market
  calendar.cpp flows.cpp lookup.cpp normalize.cpp order_book.cpp plugin.cpp reader.cpp
  sentiment.cpp window.cpp)
target_link_libraries(plugin_market PRIVATE envrack::zones)
envrack_together(flows.cpp normalize.cpp reader.cpp window.cpp)
envrack_cold(calendar.cpp plugin.cpp)
