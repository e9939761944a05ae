#include "check/checker/altered_table.hpp"

#include <algorithm>
#include <cstring>
#include <envrack/random.hpp>
#include <limits>
#include <unordered_map>

#include "runtime/columns/signal_info.hpp"

namespace envrack::host {
namespace {

/// For each row from `first` on, the row whose numbers it takes.
std::vector<std::size_t> choose_donors(const SharedTable& table, std::size_t first,
                                       Random& random) {
  constexpr std::size_t reach = 20;
  const std::size_t rows = table.view().rows;
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> alike;
  for (std::size_t row = 0; row < rows; ++row) {
    std::uint64_t key = 0;
    for (const envrack_column& column : table.columns()) {
      if (column.categories == nullptr) continue;
      const auto* codes = static_cast<const std::int32_t*>(column.values) + row * column.width;
      for (std::size_t i = 0; i < column.width; ++i) key = envrack_mix(key, codes[i]);
    }
    alike[key].push_back(row);
  }
  std::vector<std::size_t> donors(rows);
  for (const auto& [key, group] : alike) {
    for (std::size_t at = 0; at < group.size(); ++at) {
      const std::size_t from = at - std::min(at, reach);
      const std::size_t to = std::min(group.size(), at + reach + 1);
      donors[group[at]] = group[at] < first ? group[at] : group[from + random.below(to - from)];
    }
  }
  return donors;
}

template <class Real>
void scale_row(char* row, std::size_t width, double factor) {
  for (std::size_t i = 0; i < width; ++i) {
    Real value{};
    std::memcpy(&value, row + i * sizeof value, sizeof value);
    const double largest = std::numeric_limits<Real>::max();
    value = static_cast<Real>(std::clamp(value * factor, -largest, largest));
    std::memcpy(row + i * sizeof value, &value, sizeof value);
  }
}

}  // namespace

TablePtr alter_after(const TablePtr& table, std::int64_t time, const Alteration& alteration) {
  envrack_table view = table->view();
  if (view.known_at == nullptr) return nullptr;
  const auto first = static_cast<std::size_t>(
      std::upper_bound(view.known_at, view.known_at + view.rows, time) - view.known_at);
  Random random(alteration.seed);
  std::vector<std::size_t> donors;
  if (alteration.shuffle) donors = choose_donors(*table, first, random);
  std::vector<double> factors(view.rows, 1.0);
  for (std::size_t row = first; alteration.scale != 1 && row < view.rows; ++row) {
    factors[row] = alteration.scale * (0.9 + 0.2 * random.uniform());
  }

  std::vector<envrack_column> columns = table->columns();
  std::vector<std::vector<char>> copies;
  std::vector<const envrack_column*> list;
  bool changed = false;
  for (envrack_column& column : columns) {
    list.push_back(&column);
    if (column.categories != nullptr || column.type == ENVRACK_TIME) continue;
    const std::size_t size = column.width * size_of(column.type);
    const auto* original = static_cast<const char*>(column.values);
    std::vector<char>& copy = copies.emplace_back(original, original + view.rows * size);
    for (std::size_t row = first; row < view.rows; ++row) {
      char* values = copy.data() + row * size;
      if (alteration.shuffle) std::memcpy(values, original + donors[row] * size, size);
      if (column.type == ENVRACK_F64) scale_row<double>(values, column.width, factors[row]);
      if (column.type == ENVRACK_F32) scale_row<float>(values, column.width, factors[row]);
    }
    changed = changed || !std::equal(copy.begin(), copy.end(), original);
    column.values = copy.data();
  }
  if (!changed) return nullptr;
  list.push_back(nullptr);
  view.columns = list.data();
  return std::make_shared<SharedTable>(view, std::vector{table});
}

}  // namespace envrack::host
