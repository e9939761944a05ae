#include "observed_cells.hpp"

#include <algorithm>
#include <string>

namespace envrack::audits {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t longest_whole_window = 8;

struct Axis {
  enum class Holds { columns, symbols, rows };

  std::size_t size;
  Names labels;
  Holds holds = Holds::columns;
};

/// Labels that include a symbol of the env mark the axis of symbols. Failing that, its length does.
void find_symbols(std::vector<Axis>& axes, const Names& symbols) {
  auto found = std::ranges::find_if(axes, [&](const Axis& axis) {
    return std::ranges::find_first_of(axis.labels, symbols) != axis.labels.end();
  });
  if (found == axes.end() && symbols.size() > 1) {
    found = std::ranges::find_if(
        axes, [&](const Axis& axis) { return axis.labels.empty() && axis.size == symbols.size(); });
    if (found != axes.end()) found->labels = symbols;
  }
  if (found != axes.end()) found->holds = Axis::Holds::symbols;
}

std::vector<Axis> axes_of(const envrack_signal& signal, const Names& symbols) {
  std::vector<Axis> axes;
  axes.reserve(signal.rank);
  for (std::size_t i = 0; i < signal.rank; ++i) {
    axes.push_back({signal.shape[i], kit::names_of(signal.labels[i])});
  }
  // Before named columns come a window's rows, and symbols, which need not be the env's.
  const bool ends_in_names = !axes.empty() && !axes.back().labels.empty();
  for (std::size_t i = 0; ends_in_names && i + 1 < axes.size(); ++i) {
    axes[i].holds = axes[i].labels.empty() ? Axis::Holds::rows : Axis::Holds::symbols;
  }
  // A window's length may happen to be the number of symbols.
  if (!ends_in_names || axes.size() == 1) find_symbols(axes, symbols);
  return axes;
}

void add_cells(std::vector<ObservedCell>& cells, const envrack_signal& signal, NumberInput input,
               const std::vector<Axis>& axes, std::size_t symbols) {
  const std::size_t count = count_of(signal);
  for (std::size_t index = 0; index < count; ++index) {
    Names label;
    Names symbol;
    bool is_repeat = false;
    std::size_t inner = count;
    for (const Axis& axis : axes) {
      inner /= axis.size;
      const std::size_t at = index / inner % axis.size;
      if (axis.holds == Axis::Holds::rows) {
        const bool is_long = axis.size > longest_whole_window && axis.size != symbols;
        is_repeat = is_repeat || (is_long && at > 0 && at + 1 < axis.size);
      } else if (!axis.labels.empty()) {
        (axis.holds == Axis::Holds::symbols ? symbol : label).push_back(axis.labels[at]);
      } else if (axis.size > 1) {
        label.push_back(std::to_string(at));
      }
    }
    if (is_repeat) continue;
    cells.push_back({input, count, index, {signal.name, kit::join(label, "."), kit::join(symbol)}});
  }
}

}  // namespace

std::vector<ObservedCell> observed_cells(Setup& setup) {
  const Names symbols = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  const envrack_host& host = setup.host();
  std::vector<ObservedCell> cells;
  for (const envrack_signal* signal : setup.signals()) {
    if ((signal->flags & flags::observed) == 0 || !is_numeric(signal->type)) continue;
    const auto count = static_cast<std::uint32_t>(count_of(*signal));
    const NumberInput input{host.use(&host, signal->name, signal->type, count, ENVRACK_READ),
                            signal->type};
    add_cells(cells, *signal, input, axes_of(*signal, symbols), symbols.size());
  }
  return cells;
}

}  // namespace envrack::audits
