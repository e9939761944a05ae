envrack_ship_expression_plugin(derived source:derived
  carrier.cpp derived.cpp evaluator.cpp functions.cpp panel.cpp plan.cpp)
