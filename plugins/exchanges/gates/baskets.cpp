#include "baskets.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <envrack/kit/parameters.hpp>
#include <envrack/trading/side_table.hpp>
#include <map>
#include <set>

namespace envrack::gates {
namespace {

using kit::concat;

constexpr std::size_t most_baskets = 1000;

void require_a_limit(const Value& entry) {
  if (entry["max_gross"].exists() || entry["max_net"].exists()) return;
  entry.refuse("it limits nothing; give max_gross, max_net or both");
}

Basket listed_basket(const Value& entry, const std::vector<std::string>& symbols) {
  require_a_limit(entry);
  Basket basket{std::vector<Flag>(symbols.size()), kit::number_or(entry["max_gross"], HUGE_VAL),
                kit::number_or(entry["max_net"], HUGE_VAL)};
  for (const Value& item : entry["symbols"].items()) {
    const auto found = std::ranges::find(symbols, item.text());
    if (found == symbols.end()) item.refuse(kit::unknown_name("symbol", item.text(), symbols));
    basket.members[static_cast<std::size_t>(found - symbols.begin())] = 1;
  }
  return basket;
}

/// Tells from a table's column of text which groups a symbol is in.
class Directory {
 public:
  Directory(const Setup& setup, const Value& entry)
      : entry_(entry), table_(setup.table(entry["table"].text(), "group_by.table")) {
    const std::string name = entry["column"].text();
    column_ = kit::find_any_column(table_, {name});
    if (column_ == nullptr) column_ = &table_.column(name, "group_by.column");
    if (column_->categories == nullptr || column_->width != 1) {
      entry["column"].refuse(concat("column '", name, "' of table '", table_.name(),
                                    "' is not one text a row; write the groups as names"));
    }
    const envrack_column* symbols = trading::find_symbol_column(table_);
    if (symbols == nullptr || symbols->categories == nullptr || symbols->width != 1) {
      entry["table"].refuse(concat("table '", table_.name(),
                                   "' does not say whose each row is; give it a column `symbol` "
                                   "of text, and read it with the source `table`"));
    }
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      const std::string group = text_at(*column_, row);
      if (group.empty()) continue;
      listings_[text_at(*symbols, row)][table_.timed() ? table_.stamps()[row] : 0].insert(group);
    }
  }

  std::vector<std::string> all_groups() const { return kit::names_of(column_->categories); }

  /// A later listing would be the future to the episodes before it, so none may differ.
  const std::set<std::string>& groups_of(const std::string& symbol) const {
    const std::string where = concat("table '", table_.name(), "' ");
    const auto found = listings_.find(symbol);
    if (found == listings_.end()) {
      entry_["table"].refuse(concat(where, "gives no '", column_->name, "' for the symbol '",
                                    symbol, "', which would escape the limits; add a row for it"));
    }
    const std::set<std::string>& first = found->second.begin()->second;
    for (const auto& [stamp, groups] : found->second) {
      if (groups == first) continue;
      entry_["table"].refuse(concat(where, "changes the '", column_->name, "' of '", symbol,
                                    "' at ", kit::format_time(stamp),
                                    ", and a symbol's groups are fixed for a run; keep the rows "
                                    "that hold for your episodes"));
    }
    return first;
  }

 private:
  static std::string text_at(const envrack_column& column, std::size_t row) {
    return column.categories[static_cast<const std::int32_t*>(column.values)[row]];
  }

  const Value& entry_;
  Table table_;
  const envrack_column* column_;
  /// By symbol, and then by stamp.
  std::map<std::string, std::map<std::int64_t, std::set<std::string>>> listings_;
};

void add_from_table(const Setup& setup, const Value& entry, const std::vector<std::string>& symbols,
                    std::vector<Basket>& baskets) {
  require_a_limit(entry);
  const Directory directory(setup, entry);
  const std::vector<std::string> known = directory.all_groups();
  for (const char* limit : {"max_gross", "max_net"}) {
    for (const Value& item : entry[limit].items()) {
      if (std::ranges::count(known, item.key()) > 0) continue;
      item.refuse(kit::unknown_name("group", item.key(), known));
    }
  }
  std::map<std::string, std::vector<Flag>> members;
  for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
    for (const std::string& group : directory.groups_of(symbols[asset])) {
      members.try_emplace(group, symbols.size()).first->second[asset] = 1;
    }
  }
  const auto limit_of = [](const Value& given, const std::string& group) {
    return kit::number_or(given.is_object() ? given[group] : given, HUGE_VAL);
  };
  for (const auto& [group, own] : members) {
    const Basket basket{own, limit_of(entry["max_gross"], group),
                        limit_of(entry["max_net"], group)};
    if (std::min(basket.gross, basket.net) < HUGE_VAL) baskets.push_back(basket);
  }
}

}  // namespace

std::vector<Basket> read_baskets(const Setup& setup, const std::vector<std::string>& symbols) {
  const Value listed = setup.parameter("groups");
  const Value sorted = setup.parameter("group_by");
  std::vector<Basket> baskets;
  for (const Value& entry : listed.items()) baskets.push_back(listed_basket(entry, symbols));
  if (sorted.exists()) add_from_table(setup, sorted, symbols, baskets);
  if (baskets.size() <= most_baskets) return baskets;
  (sorted.exists() ? sorted : listed)
      .refuse(concat("there are ", baskets.size(), " groups, past the limit of ", most_baskets,
                     "; for limits on single symbols, use max_weight"));
}

}  // namespace envrack::gates
