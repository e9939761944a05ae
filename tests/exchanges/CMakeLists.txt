envrack_add_plugin(test_exchanges_kit kit.cpp)
set_target_properties(test_exchanges_kit PROPERTIES OUTPUT_NAME kit
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/exchanges)
envrack_optimise_lightly(test_exchanges_kit)
