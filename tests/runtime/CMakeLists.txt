find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

envrack_add_test(runtime allocation_test.cpp cgroup_test.cpp growing_array_test.cpp
  lanes_property_test.cpp rack_test.cpp snapshot_test.cpp swap_test.cpp toys.cpp wiring_test.cpp)
target_link_libraries(test_runtime PRIVATE envrack_runtime ${RAPIDCHECK_LIBRARY})
add_dependencies(test_runtime envrack_plugins)
