set(source ${PROJECT_SOURCE_DIR}/examples/plugins/acme_venue/acme_venue.cpp)
envrack_add_plugin(test_acme_venue ${source})
target_link_libraries(test_acme_venue PRIVATE envrack::live)
set_target_properties(test_acme_venue PROPERTIES OUTPUT_NAME acme_venue
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/venues)
envrack_optimise_lightly(test_acme_venue)
