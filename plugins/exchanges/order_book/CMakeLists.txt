envrack_ship_plugin(order_book order_book.cpp matcher.cpp orders.cpp tape.cpp)
