foreach(name kit probe)
  envrack_add_plugin(test_exchanges_${name} ${name}.cpp)
  set_target_properties(test_exchanges_${name} PROPERTIES OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/exchanges)
  envrack_optimise_lightly(test_exchanges_${name})
endforeach()
