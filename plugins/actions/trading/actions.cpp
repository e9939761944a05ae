// The actions that turn an agent's choice into orders.
#include "bracket.hpp"
#include "levels.hpp"
#include "order.hpp"
#include "weights.hpp"

ENVRACK_PLUGIN(envrack::trading::Levels, envrack::trading::Continuous,
               envrack::trading::HoldBuySell, envrack::trading::BracketAction,
               envrack::trading::OrderAction, envrack::trading::Weights)
