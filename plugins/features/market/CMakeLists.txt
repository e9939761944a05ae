envrack_ship_plugin(market
  adjustment.cpp calendar.cpp flows.cpp leak_notices.cpp lookup.cpp order_book.cpp plugin.cpp
  reader.cpp recipe.cpp sentiment.cpp signal_window.cpp tracker.cpp window.cpp)
target_link_libraries(plugin_market PRIVATE envrack::zones)
