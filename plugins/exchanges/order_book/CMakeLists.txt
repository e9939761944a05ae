envrack_ship_plugin(order_book order_book.cpp matcher.cpp orders.cpp tape.cpp)
envrack_together(matcher.cpp orders.cpp)
envrack_cold(order_book.cpp tape.cpp)
