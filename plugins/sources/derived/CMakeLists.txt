envrack_ship_expression_plugin(derived source:derived
  derived.cpp evaluator.cpp functions.cpp panel.cpp plan.cpp)
envrack_together(derived.cpp evaluator.cpp panel.cpp plan.cpp)
