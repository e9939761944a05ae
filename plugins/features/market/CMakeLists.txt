envrack_ship_plugin(market
  adjustment.cpp calendar.cpp flows.cpp leak_notices.cpp order_book.cpp plugin.cpp sentiment.cpp
  signal_window.cpp table_reader.cpp timeframe_joiner.cpp window.cpp window_plan.cpp)
target_link_libraries(plugin_market PRIVATE envrack::zones)
