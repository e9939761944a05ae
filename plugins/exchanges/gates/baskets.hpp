// The groups of symbols that the gate `limits` caps. The code calls one a basket.
#pragma once

#include <cstddef>
#include <envrack/setup.hpp>
#include <string>
#include <vector>

namespace envrack::gates {

inline constexpr char basket_parameters[] = R"json(
  "groups": {"type": "object", "x-harmless": true,
    "description": "Limits on groups of symbols, by the group's name. Groups may overlap.",
    "additionalProperties": {"type": "object", "required": ["symbols"], "additionalProperties": false,
      "properties": {
        "symbols": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": true,
          "description": "The group's symbols."},
        "max_gross": {"type": "number", "minimum": 0,
          "description": "The most that the group's longs plus shorts may be worth, over equity."},
        "max_net": {"type": "number", "minimum": 0, "description":
          "The most that the group's longs less shorts may be worth, either way, over equity."}}}},
  "group_by": {"type": "object", "x-harmless": true, "required": ["table", "column"],
    "description": "Limits on the groups that a table sorts the symbols into, such as sectors.",
    "properties": {
      "table": {"type": "string", "description": "A table with a row for each symbol."},
      "column": {"type": "string", "description": "Its column of text that names a symbol's group."},
      "max_gross": {"type": ["number", "object"], "minimum": 0,
        "additionalProperties": {"type": "number", "minimum": 0},
        "description": "For every group; or an object with one for some groups."},
      "max_net": {"type": ["number", "object"], "minimum": 0,
        "additionalProperties": {"type": "number", "minimum": 0},
        "description": "For every group; or an object with one for some groups."}}},)json";

struct Basket {
  std::vector<Flag> members;  // By asset.
  double gross;               // Each a share of equity, or infinity.
  double net;

  bool holds(std::size_t asset) const { return members[asset] != 0; }
};

/// Those of the parameters `groups` and `group_by`. Each has a member and a limit.
std::vector<Basket> read_baskets(const Setup& setup, const std::vector<std::string>& symbols);

}  // namespace envrack::gates
