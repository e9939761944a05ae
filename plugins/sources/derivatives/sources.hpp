#pragma once

#include <envrack/setup.hpp>

namespace envrack::derivatives {

void publish_front_month(Setup& setup);
void publish_options(Setup& setup);

/// The table that a parameter names, which must have rows and must not be live.
inline Table finished_table(const Setup& setup, const std::string& parameter) {
  Table table = setup.table(setup.parameter(parameter).text(), parameter);
  if (table.open())
    throw Refusal(parameter, "the table is live; this source works on history alone");
  if (!table.timed() || table.rows() == 0) throw Refusal(parameter, "the table has no timed rows");
  return table;
}

}  // namespace envrack::derivatives
