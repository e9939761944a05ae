#include "functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace envrack::derived {
namespace {

using kit::no_value;

double or_gap(double value) { return std::isfinite(value) ? value : no_value; }

/// Joins each symbol's windows of n rows in three joins a row, after van Herk (1992). Every n-th
/// row is a pivot, so a window holds one, and is the rows before it joined with the rest. Nothing
/// is ever taken out of a total, so a gap or a huge value leaves no trace once it has passed.
template <class Lift, class Join, class Finish>
Series over_windows(const FunctionArguments& given, Lift lift, Join join, Finish finish) {
  const std::size_t n = given.n;
  Series result(given.panel.size(), no_value);
  // tails[k] joins a pivot's k + 1 rows before it.
  std::vector<decltype(lift(0, 0))> tails(std::min(n - 1, result.size()));
  for (const auto [first, size] : given.panel.symbols()) {
    const std::size_t end = first + size;
    for (std::size_t pivot = first + n - 1; pivot < end; pivot += n) {
      for (std::size_t k = 0; k + 1 < n; ++k) {
        const auto one = lift(pivot - 1 - k, pivot);
        tails[k] = k == 0 ? one : join(one, tails[k - 1]);
      }
      auto head = lift(pivot, pivot);
      for (std::size_t k = 0; k < n && pivot + k < end; ++k) {
        if (k > 0) head = join(head, lift(pivot + k, pivot));
        result[pivot + k] = or_gap(finish(k + 1 < n ? join(tails[n - 2 - k], head) : head, pivot));
      }
    }
  }
  return result;
}

template <class Join>
Series folded(const FunctionArguments& given, Join join) {
  return over_windows(
      given, [&](std::size_t at, std::size_t /*pivot*/) { return given.x[at]; }, join,
      [](double total, std::size_t /*pivot*/) { return total; });
}

Series sum(const FunctionArguments& given) { return folded(given, std::plus()); }

Series lowest(const FunctionArguments& given) {
  return folded(given, [](double a, double b) { return std::isnan(b) ? b : std::min(a, b); });
}

Series highest(const FunctionArguments& given) {
  return folded(given, [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); });
}

// Means and deviations add up distances from the pivot. It lies in the window, so little cancels,
// the mean of equal values is exactly that value, and their deviation is exactly 0.

Series sma(const FunctionArguments& given) {
  const auto n = static_cast<double>(given.n);
  return over_windows(
      given, [&](std::size_t at, std::size_t pivot) { return given.x[at] - given.x[pivot]; },
      std::plus(), [&](double total, std::size_t pivot) { return given.x[pivot] + total / n; });
}

struct Distances {
  double total = 0;
  double squares = 0;

  static Distances of(double distance) { return {distance, distance * distance}; }
  Distances operator+(const Distances& other) const {
    return {total + other.total, squares + other.squares};
  }
  /// The sum of squared distances from the mean.
  double scatter(double n) const { return squares - total * (total / n); }
};

Series deviation(const FunctionArguments& given) {
  const auto n = static_cast<double>(given.n);
  return over_windows(
      given,
      [&](std::size_t at, std::size_t pivot) {
        return Distances::of(given.x[at] - given.x[pivot]);
      },
      std::plus(),
      [&](Distances all, std::size_t /*pivot*/) { return std::sqrt(all.scatter(n) / (n - 1)); });
}

struct PairedDistances {
  Distances x;
  Distances y;
  double products = 0;

  PairedDistances operator+(const PairedDistances& other) const {
    return {x + other.x, y + other.y, products + other.products};
  }
};

Series correlation(const FunctionArguments& given) {
  const auto n = static_cast<double>(given.n);
  const auto lift = [&](std::size_t at, std::size_t pivot) {
    const double x = given.x[at] - given.x[pivot];
    const double y = given.y[at] - given.y[pivot];
    return PairedDistances{Distances::of(x), Distances::of(y), x * y};
  };
  const auto finish = [&](const PairedDistances& all, std::size_t /*pivot*/) {
    const double scale = or_gap(std::sqrt(all.x.scatter(n)) * std::sqrt(all.y.scatter(n)));
    const double together = all.products - all.x.total * (all.y.total / n);
    return std::clamp(or_gap(together / scale), -1.0, 1.0);
  };
  return over_windows(given, lift, std::plus(), finish);
}

Series lag(const FunctionArguments& given) {
  Series result(given.panel.size(), no_value);
  for (const auto [first, size] : given.panel.symbols()) {
    if (size > given.n) std::copy_n(&given.x[first], size - given.n, &result[first + given.n]);
  }
  return result;
}

Series ema(const FunctionArguments& given) {
  return indicator_of(trading::Indicator(kit::concat("ema_", given.n)), given.panel, {&given.x},
                      {&trading::PriceHistory::close}, given.pasts);
}

Series fill(const FunctionArguments& given) {
  return kit::series_of(given.x.size(), [&](std::size_t at) {
    return std::isnan(given.x[at]) ? given.y[at] : given.x[at];
  });
}

struct Member {
  double value;
  std::uint32_t place;
};

/// `compare(members, result)` gets the values of each moment that has any.
template <class Compare>
Series across_symbols(const FunctionArguments& given, Compare compare) {
  Series result(given.panel.size(), no_value);
  std::vector<Member> members;
  for (std::size_t moment = 0; moment < given.panel.moments(); ++moment) {
    members.clear();
    for (const std::uint32_t place : given.panel.places_at(moment)) {
      if (place == Panel::nowhere || std::isnan(given.x[place])) continue;
      members.push_back({given.x[place], place});
    }
    if (!members.empty()) compare(members, result);
  }
  return result;
}

Series rank(const FunctionArguments& given) {
  return across_symbols(given, [](std::vector<Member>& members, Series& result) {
    std::ranges::sort(members, {}, &Member::value);
    for (std::size_t first = 0, end = 0; first < members.size(); first = end) {
      while (end < members.size() && members[end].value == members[first].value) ++end;
      const double share =
          static_cast<double>(first + 1 + end) / static_cast<double>(2 * members.size());
      for (std::size_t i = first; i < end; ++i) result[members[i].place] = share;
    }
  });
}

/// Equal values all become exactly 0.
void centre(std::vector<Member>& members) {
  const double pivot = members.front().value;
  double total = 0;
  for (Member& member : members) {
    member.value -= pivot;
    total += member.value;
  }
  const double mean = total / static_cast<double>(members.size());
  for (Member& member : members) member.value -= mean;
}

Series demean(const FunctionArguments& given) {
  return across_symbols(given, [](std::vector<Member>& members, Series& result) {
    centre(members);
    for (const auto [value, place] : members) result[place] = or_gap(value);
  });
}

Series zscore(const FunctionArguments& given) {
  return across_symbols(given, [](std::vector<Member>& members, Series& result) {
    centre(members);
    double squares = 0;
    for (const Member& member : members) squares += member.value * member.value;
    const double spread = or_gap(std::sqrt(squares / static_cast<double>(members.size())));
    for (const auto [value, place] : members) result[place] = or_gap(value / spread);
  });
}

Series with_earlier(const Panel& panel, const Series& added, const std::vector<SymbolPast>& pasts,
                    Series SymbolPast::*input) {
  Series all;
  for (std::size_t symbol = 0; symbol < pasts.size(); ++symbol) {
    const Series& earlier = pasts[symbol].*input;
    const auto [first, size] = panel.symbols()[symbol];
    all.insert(all.end(), earlier.begin(), earlier.end());
    all.insert(all.end(), added.data() + first, added.data() + first + size);
  }
  return all;
}

/// Keeps at least n rows, and drops a multiple of n, so that the pivots stay on the same rows.
void remember(const FunctionArguments& given) {
  for (std::size_t symbol = 0; symbol < given.pasts.size() && given.n > 0; ++symbol) {
    const auto [first, size] = given.panel.symbols()[symbol];
    const std::size_t from = first + (std::max(size, given.n) - given.n) / given.n * given.n;
    given.pasts[symbol].x.assign(given.x.data() + from, given.x.data() + first + size);
    given.pasts[symbol].y.assign(given.y.data() + from, given.y.data() + first + size);
  }
}

/// For a function that looks at most n rows back: runs it on those and the new ones.
template <Series (*whole)(const FunctionArguments&)>
Series resumed(const FunctionArguments& given) {
  if (std::ranges::all_of(given.pasts, [](const SymbolPast& one) { return one.x.empty(); })) {
    remember(given);
    return whole(given);
  }
  std::vector<std::size_t> counts;
  for (const auto [first, size] : given.panel.symbols()) {
    counts.push_back(given.pasts[counts.size()].x.size() + size);
  }
  const Panel panel(counts);
  const Series x = with_earlier(given.panel, given.x, given.pasts, &SymbolPast::x);
  const Series y = with_earlier(given.panel, given.y, given.pasts, &SymbolPast::y);
  const FunctionArguments longer{panel, x, y, given.n, given.pasts};
  remember(longer);
  const Series all = whole(longer);
  Series result;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    const double* end = all.data() + panel.symbols()[symbol].first + counts[symbol];
    result.insert(result.end(), end - given.panel.symbols()[symbol].size, end);
  }
  return result;
}

constexpr std::array<SeriesFunction, 12> all{{{"lag", 1, 0, resumed<lag>},
                                              {"sma", 1, 1, resumed<sma>},
                                              {"ema", 1, 1, ema},
                                              {"sum", 1, 1, resumed<sum>},
                                              {"lowest", 1, 1, resumed<lowest>},
                                              {"highest", 1, 1, resumed<highest>},
                                              {"std", 1, 2, resumed<deviation>},
                                              {"corr", 2, 2, resumed<correlation>},
                                              {"rank", 1, {}, rank, true},
                                              {"zscore", 1, {}, zscore, true},
                                              {"demean", 1, {}, demean, true},
                                              {"fill", 2, {}, fill}}};

}  // namespace

std::span<const SeriesFunction> functions() { return all; }

Series indicator_of(const trading::Indicator& indicator, const Panel& panel,
                    const std::vector<const Series*>& inputs,
                    const std::vector<Series trading::PriceHistory::*>& roles,
                    std::vector<SymbolPast>& pasts) {
  Series result(panel.size(), no_value);
  auto past = pasts.begin();
  std::vector<std::size_t> whole;
  for (const auto [first, size] : panel.symbols()) {
    whole.clear();
    for (std::size_t at = first; at < first + size; ++at) {
      const auto has_gap = [at](const Series* input) { return std::isnan((*input)[at]); };
      if (std::ranges::none_of(inputs, has_gap)) whole.push_back(at);
    }
    trading::PriceHistory own;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      own.*roles[k] =
          kit::series_of(whole.size(), [&](std::size_t i) { return (*inputs[k])[whole[i]]; });
    }
    const Series values = indicator.next(std::move(own), (past++)->indicator);
    for (std::size_t i = 0; i < whole.size(); ++i) result[whole[i]] = or_gap(values[i]);
  }
  return result;
}

}  // namespace envrack::derived
