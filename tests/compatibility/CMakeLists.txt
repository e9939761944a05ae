# Each release's C++ plugins are built with today's SDK. The C ones are built by the tests, with the
# headers of their own day.
file(GLOB sources CONFIGURE_DEPENDS v*/plugins/*.cpp)
foreach(source IN LISTS sources)
  string(REGEX MATCH "([^/]+)/plugins/([^/]+).cpp$" _ ${source})
  set(target test_${CMAKE_MATCH_2}_${CMAKE_MATCH_1})
  set(folder ${PROJECT_BINARY_DIR}/test-plugins/compatibility/${CMAKE_MATCH_1})
  envrack_add_plugin(${target} ${source})
  envrack_optimise_lightly(${target})
  target_link_libraries(${target} PRIVATE envrack::live)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
endforeach()
