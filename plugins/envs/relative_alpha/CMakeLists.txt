envrack_ship_plugin(relative_alpha
  episode_picker.cpp relative_alpha.cpp tensors.cpp universe.cpp views.cpp)
