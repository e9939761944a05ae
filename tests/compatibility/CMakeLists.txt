# Each release's C++ plugin is built with today's SDK. The C ones are built by the tests, with the
# headers of their own day.
file(GLOB sources CONFIGURE_DEPENDS v*/plugins/wrapper.cpp)
foreach(source IN LISTS sources)
  string(REGEX MATCH "([^/]+)/plugins/wrapper.cpp$" _ ${source})
  envrack_add_plugin(test_wrapper_${CMAKE_MATCH_1} ${source})
  set_target_properties(test_wrapper_${CMAKE_MATCH_1} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/compatibility/${CMAKE_MATCH_1})
endforeach()
