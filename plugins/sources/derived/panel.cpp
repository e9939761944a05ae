#include "panel.hpp"

#include <algorithm>

namespace envrack::derived {

std::size_t Panel::width_of(const trading::SideTable& side) {
  return side.is_long() ? 1 : std::max<std::size_t>(side.symbols().size(), 1);
}

Panel::Panel(const trading::SideTable& side)
    : width_(width_of(side)), places_(side.table().rows() * width_, nowhere) {
  const Table& table = side.table();
  const envrack_column* names = trading::find_symbol_column(table);
  const auto for_each_own_cell = [&](const auto& visit) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (names != nullptr) {
        visit(row, static_cast<std::size_t>(static_cast<const std::int32_t*>(names->values)[row]));
        continue;
      }
      for (std::size_t symbol = 0; symbol < width_; ++symbol) {
        if (side.traded(row, symbol)) visit(row * width_ + symbol, symbol);
      }
    }
  };
  std::vector<std::size_t> counts(std::max<std::size_t>(side.symbols().size(), 1));
  for_each_own_cell([&](std::size_t /*cell*/, std::size_t symbol) { ++counts[symbol]; });
  for (const std::size_t count : counts) {
    symbols_.push_back({size_, 0});
    size_ += count;
  }
  for_each_own_cell([&](std::size_t cell, std::size_t symbol) {
    places_[cell] = static_cast<std::uint32_t>(symbols_[symbol].first + symbols_[symbol].size++);
  });

  for (std::size_t row = 0; row < table.rows(); ++row) {
    const bool continues = side.is_long() && row > 0 &&
                           table.stamps()[row] == table.stamps()[row - 1] &&
                           table.known_at()[row] == table.known_at()[row - 1];
    if (!continues) moments_.push_back(row * width_);
  }
  moments_.push_back(places_.size());
}

Panel::Panel(const std::vector<std::size_t>& counts) : moments_{0} {
  for (const std::size_t count : counts) {
    symbols_.push_back({size_, count});
    size_ += count;
  }
}

Series Panel::read(const envrack_column& column) const {
  Series values(size_);
  for (std::size_t cell = 0; cell < places_.size(); ++cell) {
    if (places_[cell] == nowhere) continue;
    values[places_[cell]] =
        number_at(column.values, column.type, column.width == width_ ? cell : cell / width_);
  }
  return values;
}

Series Panel::to_cells(const Series& values) const {
  return kit::series_of(places_.size(), [&](std::size_t cell) {
    return places_[cell] == nowhere ? kit::no_value : values[places_[cell]];
  });
}

}  // namespace envrack::derived
