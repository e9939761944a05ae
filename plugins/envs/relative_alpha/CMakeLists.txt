envrack_ship_plugin(relative_alpha episodes.cpp relative_alpha.cpp tensors.cpp universe.cpp views.cpp)
