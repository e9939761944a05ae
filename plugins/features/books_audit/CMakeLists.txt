envrack_ship_plugin(books_audit auditor.cpp plugin.cpp)
envrack_cold(auditor.cpp plugin.cpp)
