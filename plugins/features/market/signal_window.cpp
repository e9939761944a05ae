#include "signal_window.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <cmath>
#include <envrack/kit/logarithm.hpp>
#include <limits>

namespace envrack::market {
namespace {

using kit::concat;
using trading::Normalization;

constexpr std::size_t most_followed = 1'000'000;

/// The rows of one followed number that a window shows, oldest first.
struct ShownRows {
  std::span<const double> ring;
  std::size_t before;  // The place of the row before the oldest.
  std::size_t size;

  /// From 1 for the oldest to `size`, and 0 for the row before.
  double at(std::size_t row) const {
    const std::size_t place = before + row;
    return ring[place < ring.size() ? place : place - ring.size()];
  }
  template <class Term>
  double mean_of(const Term& term) const {
    double total = 0;
    for (std::size_t row = 1; row <= size; ++row) total += term(at(row));
    return total / static_cast<double>(size);
  }
};

/// A row shows as its distance from `origin`, in `unit`s. With no unit it shows as 0.
struct Yardstick {
  double origin = 0;
  double unit = 1;
};

Yardstick yardstick_of(Normalization method, const ShownRows& rows) {
  if (method == Normalization::relative) {
    return {0, rows.mean_of([](double x) { return std::abs(x); })};
  }
  const double pivot = rows.at(1);
  if (method == Normalization::zscore) {
    // Measured from one of them, equal values have a deviation of exactly 0.
    const double mean = pivot + rows.mean_of([=](double x) { return x - pivot; });
    return {mean, std::sqrt(rows.mean_of([=](double x) { return (x - mean) * (x - mean); }))};
  }
  double lowest = pivot;
  double highest = pivot;
  for (std::size_t row = 2; row <= rows.size; ++row) {
    lowest = std::min(lowest, rows.at(row));
    highest = std::max(highest, rows.at(row));
  }
  return {lowest, highest - lowest};
}

double log_return(double before, double now) {
  if (before <= 0 || now <= 0) return 0;
  const double ratio = now / before;
  return std::isnormal(ratio) ? kit::natural_log(ratio) : std::log(now) - std::log(before);
}

void show(Normalization method, const ShownRows& rows, float* out, std::size_t stride) {
  const auto fill = [&](const auto& value_of) {
    for (std::size_t row = 1; row <= rows.size; ++row) {
      out[(row - 1) * stride] = static_cast<float>(value_of(row));
    }
  };
  if (method == Normalization::none) {
    fill([&](std::size_t row) { return rows.at(row); });
  } else if (method == Normalization::log_return) {
    fill([&](std::size_t row) { return log_return(rows.at(row - 1), rows.at(row)); });
  } else {
    const Yardstick by = yardstick_of(method, rows);
    fill([&](std::size_t row) { return by.unit == 0 ? 0 : (rows.at(row) - by.origin) / by.unit; });
  }
}

/// The name of each column that a signal gives, without its first `skipped` axes.
std::vector<std::string> column_labels(const kit::SignalSelection& signal, std::size_t skipped,
                                       bool alone) {
  const kit::Layout& layout = signal.layout();
  std::vector<std::string> names{alone && layout.shape.size() > skipped ? "" : signal.text()};
  for (std::size_t axis = skipped; axis < layout.shape.size(); ++axis) {
    std::vector<std::string> finer;
    for (const std::string& name : names) {
      for (std::size_t k = 0; k < layout.shape[axis]; ++k) {
        finer.push_back(concat(name, name.empty() ? "" : ".",
                               layout.labels[axis].empty() ? concat(k) : layout.labels[axis][k]));
      }
    }
    names = std::move(finer);
  }
  return names;
}

}  // namespace

std::optional<SignalWindow> SignalWindow::if_asked_for(Setup& setup) {
  if (setup.parameter("signal").exists() || setup.parameter("signals").exists()) {
    return SignalWindow(setup);
  }
  if (!setup.parameter("padding").exists()) return std::nullopt;
  throw Refusal("padding", "it is for a window of signals; give `signal`, or remove this");
}

SignalWindow::SignalWindow(Setup& setup)
    : length_(static_cast<std::size_t>(setup.parameter("length").integer())),
      pads_with_zeros_(setup.parameter("padding").exists() &&
                       setup.parameter("padding").text() == "zero") {
  for (const char* name : {"table", "columns", "timeframe", "timezone", "corporate_actions",
                           "delay", "max_age", "symbols", "symbol_column"}) {
    if (!setup.parameter(name).exists()) continue;
    throw Refusal(name,
                  "it is for a window of a table's rows, and this one shows signals; "
                  "remove it, or make two features");
  }
  read_signals(setup);
  out_ = setup.observation(lay_out(setup));
  past_ = setup.state<double>("past", followed_.size() * (length_ + 1));
  steps_ = setup.state<std::int64_t>("steps");
}

void SignalWindow::read_signals(const Setup& setup) {
  const Value one = setup.parameter("signal");
  const Value several = setup.parameter("signals");
  if (one.exists() && several.exists()) one.refuse("give `signal` or `signals`, and not both");
  if (one.exists()) signals_.emplace_back(setup, one.text(), "signal");
  std::size_t numbers = one.exists() ? signals_[0].size() : 0;
  for (const Value& item : several.items()) {
    if (numbers > most_followed) break;
    numbers +=
        signals_.emplace_back(setup, item.text(), concat("signals.", signals_.size())).size();
  }
  if (numbers <= most_followed) return;
  (one.exists() ? one : several)
      .refuse(concat("a step has more numbers than the limit of ", most_followed,
                     "; choose a part in square brackets"));
}

std::vector<Normalization> SignalWindow::read_methods(const Value& given) const {
  const auto read = [&](const Value& value) {
    const Normalization method = trading::read_normalization(value);
    if (method == Normalization::rolling_zscore) {
      value.refuse("a signal has no past before its episode to measure against; use zscore");
    }
    if (length_ == 1 && method != Normalization::none && method != Normalization::log_return) {
      value.refuse(value.text() + " measures within a window of two rows or more; lengthen it");
    }
    return method;
  };
  std::vector<Normalization> methods(signals_.size(),
                                     given.is_text() ? read(given) : Normalization::none);
  std::vector<std::string> names;
  names.reserve(signals_.size());
  for (const kit::SignalSelection& signal : signals_) names.push_back(signal.text());
  for (const Value& item : given.items()) {
    const auto found = std::ranges::find(names, item.key());
    if (found == names.end()) item.refuse(kit::unknown_name("signal", item.key(), names));
    methods[static_cast<std::size_t>(found - names.begin())] = read(item);
  }
  return methods;
}

Signal SignalWindow::lay_out(const Setup& setup) {
  const std::vector<Normalization> methods = read_methods(setup.parameter("normalize"));
  const std::vector<std::string> symbols = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  const bool by_symbol = symbols.size() > 1 && std::ranges::all_of(signals_, [&](const auto& one) {
                           return !one.layout().labels.empty() && one.layout().labels[0] == symbols;
                         });
  const std::size_t symbol_count = by_symbol ? symbols.size() : 1;
  for (const kit::SignalSelection& signal : signals_) columns_ += signal.size() / symbol_count;

  std::vector<std::string> labels;
  std::uint32_t inherited = flags::level_free;
  for (std::size_t index = 0; index < signals_.size(); ++index) {
    const kit::SignalSelection& signal = signals_[index];
    const std::size_t own = signal.size() / symbol_count;
    for (std::size_t element = 0; element < signal.size(); ++element) {
      const std::size_t place = element / own * length_ * columns_ + labels.size() + element % own;
      followed_.push_back({index, element, place, methods[index]});
    }
    const auto names = column_labels(signal, by_symbol ? 1 : 0, signals_.size() == 1);
    labels.insert(labels.end(), names.begin(), names.end());
    const bool scaled = methods[index] != Normalization::none;
    inherited = kit::inherit_flags(inherited, signal.flags() | (scaled ? flags::level_free : 0));
  }
  Signal shown{.description = "The last steps of signals, oldest first",
               .flags = inherited,
               .shape = {length_, columns_},
               .labels = {{}, labels}};
  if (by_symbol) {
    shown.shape.insert(shown.shape.begin(), symbol_count);
    shown.labels.insert(shown.labels.begin(), symbols);
  }
  return shown;
}

void SignalWindow::ready(Setup& setup) {
  for (kit::SignalSelection& signal : signals_) {
    const std::size_t expected = signal.size();
    signal.connect(setup);
    if (signal.size() == expected) continue;
    throw Refusal(concat("'", signal.text(), "' is an array that a later entry writes; list this ",
                         "feature after that one, or choose one number in square brackets"));
  }
}

void SignalWindow::reset(const Lanes& lanes) const {
  for (const std::size_t lane : lanes) {
    for (std::size_t k = 0; k < followed_.size(); ++k) {
      const FollowedNumber& number = followed_[k];
      std::ranges::fill(ring(lanes, lane, k),
                        signals_[number.signal].read(lanes, lane, number.element));
    }
  }
}

void SignalWindow::step(const Lanes& lanes) const {
  for (const std::size_t lane : lanes) {
    const std::size_t newest = static_cast<std::size_t>(++lanes[steps_][lane]) % (length_ + 1);
    for (std::size_t k = 0; k < followed_.size(); ++k) {
      const FollowedNumber& number = followed_[k];
      ring(lanes, lane, k)[newest] = signals_[number.signal].read(lanes, lane, number.element);
    }
  }
}

void SignalWindow::observe(const Lanes& lanes) const {
  const std::size_t size = length_ * followed_.size();
  for (const std::size_t lane : lanes) {
    const auto steps = static_cast<std::size_t>(lanes[steps_][lane]);
    const std::size_t rows = pads_with_zeros_ ? std::min(steps, length_ - 1) + 1 : length_;
    const std::size_t before = (steps + length_ + 1 - rows) % (length_ + 1);
    float* out = lanes[out_] + lane * size;
    if (rows < length_) std::fill_n(out, size, 0.0F);
    out += (length_ - rows) * columns_;
    for (std::size_t k = 0; k < followed_.size(); ++k) {
      show(followed_[k].method, {ring(lanes, lane, k), before, rows}, out + followed_[k].place,
           columns_);
    }
  }
}

}  // namespace envrack::market
