#include "bars/price_mending.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/error.hpp>
#include <set>

#include "bars/bar_reader.hpp"

namespace envrack::files {
namespace {

/// A missing part counts as 0 beside one that is there. A negative one stays, to be refused.
void add_up_volume(ParsedRows& read, ColumnPlan& plan, BarGroup& group) {
  NamedColumn& volume = group.volumes[0];
  ParsedColumn sum = read.columns[volume.planned];
  for (const NamedColumn& part : group.volume_parts) {
    volume.name += " + " + part.name;
    for (std::size_t row = 0; row < read.rows(); ++row) {
      double& total = sum.numbers[row];
      const double more = read.columns[part.planned].numbers[row];
      total = total >= 0 && more >= 0 ? total + more : std::fmin(total, more);
    }
  }
  plan.columns.push_back(PlannedColumn(plan.columns[volume.planned]));
  volume.planned = read.columns.size();
  read.columns.push_back(std::move(sum));
}

/// Whether a column lies within the range of every bar, as an average price does. That of a bar
/// with no trades may be 0.
bool holds_prices(const ParsedRows& read, const BarGroup& group, const NamedColumn& member) {
  std::size_t within = 0;
  for (std::size_t row = 0; row < read.rows(); ++row) {
    const auto at = [&](const NamedColumn& one) { return read.columns[one.planned].numbers[row]; };
    const double value = at(member);
    if (!(value > 0)) continue;
    if (value < 0.999 * at(group.prices[low_at]) || value > 1.001 * at(group.prices[high_at]))
      return false;
    ++within;
  }
  return within > 2;
}

}  // namespace

void scale_prices(ParsedRows& read, const BarLayout& layout, std::optional<double> scale,
                  ReadReport& report) {
  if (!scale) {
    const auto& closes = read.columns[layout.groups[0].prices[close_at].planned].numbers;
    const auto vast = [](double price) { return price >= 1e9 && price == std::trunc(price); };
    if (2 * std::ranges::count_if(closes, vast) <= std::ssize(closes)) return;
    report.notice(
        "the prices are whole numbers of a billion or more; if they count a small unit, set "
        "`price_scale`, such as to 1e-9");
    return;
  }
  std::set<std::size_t> columns;
  for (const BarGroup& group : layout.groups) {
    for (const NamedColumn& price : group.prices) columns.insert(price.planned);
    if (group.adjusted_close.planned != no_column) columns.insert(group.adjusted_close.planned);
  }
  // 1e9 is exact and 1e-9 is not, so only dividing gives the price as it would have been written.
  const double divisor = std::round(1 / *scale);
  const bool divides = 1 / divisor == *scale;
  for (const std::size_t column : columns) {
    for (double& price : read.columns[column].numbers) {
      price = divides ? price / divisor : price * *scale;
      if (std::isinf(price)) throw Refusal("price_scale", "it makes a price infinite; lower it");
    }
  }
}

void mend_volume(const RowReader& rows, const ReadOptions& options, ParsedRows& read,
                 ColumnPlan& plan, BarGroup& group, ReadReport& report) {
  if (group.volumes.empty()) return;
  if (!group.volume_parts.empty()) add_up_volume(read, plan, group);
  NamedColumn& volume = group.volumes[0];
  for (std::size_t row = 0; options.from_trades && row < read.rows(); ++row) {
    double& amount = read.columns[volume.planned].numbers[row];
    if (!(amount < 0)) continue;
    amount = -amount;
    report.remark("had a negative amount, which is read as a sale of that size", rows.origin,
                  read.lines[row]);
  }
  if (rows.header.written || options.columns.contains("volume") ||
      !holds_prices(read, group, volume))
    return;
  const std::size_t column = plan.columns[volume.planned].column;
  report.notice(kit::concat(
      rows.describe(column), " lies between each bar's low and high, like a price, ",
      group.extras.empty() ? "but is read as the volume" : "so the next is read as the volume",
      " unless `columns.volume` says otherwise"));
  if (group.extras.empty()) return;
  volume.name = rows.header.names[column];
  std::swap(volume, group.extras[0]);
}

}  // namespace envrack::files
