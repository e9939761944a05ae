#include "bar_panel.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <envrack/live/faults.hpp>

namespace envrack::live {
namespace {

constexpr std::array<const char*, 5> bar_columns{"open", "high", "low", "close", "volume"};
constexpr std::array<double Bar::*, 5> bar_fields{&Bar::open, &Bar::high, &Bar::low, &Bar::close,
                                                  &Bar::volume};
constexpr std::size_t close_column = 3;

}  // namespace

std::vector<std::int64_t> stamps_in(const BarsBySymbol& bars) {
  std::vector<std::int64_t> stamps;
  for (const std::vector<Bar>& own : bars) {
    for (const Bar& bar : own) stamps.push_back(bar.stamp);
  }
  std::sort(stamps.begin(), stamps.end());
  stamps.erase(std::unique(stamps.begin(), stamps.end()), stamps.end());
  return stamps;
}

std::optional<Bar> BarPanel::last_bar(std::size_t symbol) const {
  const std::size_t cell = traded_.size() - width_ + symbol;
  if (traded_[cell] == 0) return std::nullopt;
  Bar bar{.stamp = last_stamp()};
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    bar.*bar_fields[column] = columns_[column][cell];
  }
  return bar;
}

/// One symbol's own bars may overlap, as daily ones do when the clocks change.
void BarPanel::refuse_overlap(std::int64_t stamp, const std::vector<const Bar*>& row) const {
  if (empty() || stamp >= ends_.back()) return;
  for (std::size_t symbol = 0; symbol < width_; ++symbol) {
    if (row[symbol] != nullptr && last_bar(symbol)) return;
  }
  throw Halt(kit::concat("the bars of ", kit::format_time(last_stamp()), " and ",
                         kit::format_time(stamp), " overlap, so these symbols cannot share one ",
                         "clock; give each its own source"));
}

void BarPanel::append(const BarsBySymbol& bars) {
  std::vector<std::size_t> taken(width_);
  std::vector<const Bar*> row(width_);
  for (const std::int64_t stamp : stamps_in(bars)) {
    for (std::size_t symbol = 0; symbol < width_; ++symbol) {
      const std::vector<Bar>& own = bars[symbol];
      const bool has_bar = taken[symbol] < own.size() && own[taken[symbol]].stamp == stamp;
      row[symbol] = has_bar ? &own[taken[symbol]++] : nullptr;
    }
    if (!is_new(stamp)) continue;
    refuse_overlap(stamp, row);
    for (std::size_t symbol = 0; symbol < width_; ++symbol) {
      const Bar* given = row[symbol];
      // A bar that came too late for its own row still gives the price.
      const double last = taken[symbol] > 0 ? bars[symbol][taken[symbol] - 1].close
                          : empty()         ? 0
                                            : columns_[close_column][traded_.size() - width_];
      const Bar bar = given != nullptr ? *given : Bar{stamp, last, last, last, last, 0};
      for (std::size_t column = 0; column < columns_.size(); ++column) {
        columns_[column].push_back(bar.*bar_fields[column]);
      }
      traded_.push_back(given != nullptr ? 1 : 0);
    }
    stamps_.push_back(stamp);
    ends_.push_back(stamp + period_);
  }
}

Table BarPanel::publish(Setup& setup, const std::vector<std::string>& labels, bool open) const {
  NewTable table{stamps_.size(), stamps_.data(), ends_.data(), period_};
  if (open) table.flags = ENVRACK_TABLE_OPEN;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    table.columns.push_back(
        {bar_columns[column], ENVRACK_F64, columns_[column].data(), width_, 0, labels});
  }
  if (width_ > 1)
    table.columns.push_back({"traded", ENVRACK_FLAG, traded_.data(), width_, 0, labels});
  return setup.publish(table);
}

BarsBySymbol BarPanel::bars_of(const Table& table, const std::string& parameter) {
  const std::size_t width = table.column("close", parameter).width;
  const auto refuse_unless_whole = [&](std::size_t cells) {
    if (cells == table.rows() * width) return;
    throw Refusal(parameter, kit::concat("table '", table.name(), "' holds no whole bars"));
  };
  std::array<std::span<const double>, 5> values;
  for (std::size_t column = 0; column < values.size(); ++column) {
    values[column] = table.values(bar_columns[column], parameter);
    refuse_unless_whole(values[column].size());
  }
  const auto traded = width > 1 ? table.values<Flag>("traded", parameter) : std::span<const Flag>();
  if (width > 1) refuse_unless_whole(traded.size());
  BarsBySymbol bars(width);
  for (std::size_t cell = 0; cell < table.rows() * width; ++cell) {
    if (width > 1 && traded[cell] == 0) continue;
    Bar& bar = bars[cell % width].emplace_back(Bar{.stamp = table.stamps()[cell / width]});
    for (std::size_t column = 0; column < values.size(); ++column) {
      bar.*bar_fields[column] = values[column][cell];
    }
  }
  return bars;
}

}  // namespace envrack::live
