#include "options.hpp"

#include <envrack/trading/find_zone.hpp>

#include "layout/column_names.hpp"
#include "times/date_format.hpp"

namespace envrack::files {

std::vector<Value> one_or_more(const Value& given) {
  return given.is_list() ? given.items() : std::vector{given};
}

ReadOptions::ReadOptions(const Setup& setup) {
  const auto text = [&](const char* name) {
    const Value value = setup.parameter(name);
    return value.exists() ? value.text() : "";
  };
  zone = trading::find_zone(text("timezone"), "timezone");
  const auto choose = [&](const std::string& role, const Value& given,
                          const std::string& parameter) {
    for (const Value& one : one_or_more(given)) {
      columns[role].push_back(
          one.is_text() ? ColumnChoice{one.text(), 0, parameter}
                        : ColumnChoice{"", static_cast<std::size_t>(one.integer()), parameter});
    }
  };
  for (const Value& role : setup.parameter("columns").items())
    choose(role.key(), role, "columns." + role.key());
  const Value trades = setup.parameter("from_trades");
  from_trades = trades.exists();
  for (const std::string role : {"open", "high", "low", "close", "volume"}) {
    if (!from_trades) break;
    if (columns.contains(role))
      trades.refuse("it names the price and the amount; remove `columns." + role + "`");
    const std::string key = role == "volume" ? "amount" : "price";
    choose(role, trades[key], "from_trades." + key);
  }
  names = setup.parameter("names").texts();
  for (const std::string& symbol : setup.parameter("symbols").texts()) symbols.insert(symbol);
  files = text("files");
  encoding = text("encoding");
  for (const char* usual : {"UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32", "Windows-1252"}) {
    if (plain_name(encoding) == plain_name(usual)) encoding = usual;  // iconv knows no utf_8.
  }
  time_unit = text("time_unit");
  repeated_hour = text("repeated_hour");
  if (setup.parameter("date").exists()) date = setup.parameter("date").time();
  if (date && *date % kit::day != 0) throw Refusal("date", "give a date alone, like 2012-06-21");
  if (setup.parameter("date_format").exists()) {
    date_format = checked_format(text("date_format"));
    if (date || !time_unit.empty()) {
      throw Refusal("date_format",
                    "it says how the stamps are written; remove `date` and `time_unit`");
    }
  }
  const std::string order = text("date_order");
  if (order == "dmy") date_order = DateOrder::dmy;
  if (order == "mdy") date_order = DateOrder::mdy;
  if (order == "ymd") date_order = DateOrder::ymd;
  const std::string between = text("separator");
  separator = between == "tab" ? '\t' : between == "space" ? ' ' : between[0];
  decimal = text("decimal")[0];
  drop_bad_rows = text("bad_rows") == "drop";
  widen_bars = text("bad_rows") == "widen";
  throw_if_cancelled = [&setup] {
    if (setup.cancelled()) throw Cancelled();
  };
}

}  // namespace envrack::files
