function(add_wrapper_plugin target revision folder)
  envrack_add_plugin(${target} wrapper_plugin.cpp)
  envrack_optimise_lightly(${target})
  target_compile_definitions(${target} PRIVATE REVISION=${revision})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/${folder})
endfunction()

add_wrapper_plugin(test_reward_wrapper 0 rewards)
add_wrapper_plugin(test_reward_wrapper_later 1 later-rewards)
