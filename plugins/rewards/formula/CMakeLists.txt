envrack_ship_expression_plugin(formula reward:formula formula.cpp)
