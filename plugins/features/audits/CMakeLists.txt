envrack_ship_plugin(books_audit books_auditor.cpp)
envrack_cold(books_auditor.cpp)
envrack_ship_plugin(leak_audit leak_auditor.cpp observed_cells.cpp)
envrack_together(leak_auditor.cpp observed_cells.cpp)
