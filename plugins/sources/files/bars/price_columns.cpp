#include "bars/price_columns.hpp"

#include <algorithm>
#include <envrack/error.hpp>
#include <map>
#include <set>

#include "bars/bar_reader.hpp"
#include "layout/chosen_column.hpp"
#include "layout/column_names.hpp"
#include "limits.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;

/// Each column's name, and the symbol that it belongs to, if any.
struct Labels {
  std::vector<std::string> names;
  std::vector<std::string> groups;
};

/// Each way to cut a name between two words, as (symbol, rest).
std::vector<std::pair<std::string_view, std::string_view>> cuts_of(std::string_view name) {
  const std::vector<std::string_view> words = words_of(name);
  std::vector<std::pair<std::string_view, std::string_view>> cuts;
  for (std::size_t i = 1; i < words.size() && words.size() < 12; ++i) {
    const auto from = [](std::string_view first, std::string_view last) {
      return std::string_view(first.data(), last.data() + last.size());
    };
    cuts.emplace_back(from(words[0], words[i - 1]), from(words[i], words.back()));
    cuts.emplace_back(cuts.back().second, from(words[0], words[i - 1]));
  }
  return cuts;
}

/// Reads names like AAPL.Close or Close_AAPL. A symbol is what comes with all four prices.
void split_names(Labels& labels) {
  std::map<std::string_view, std::set<PriceField>> fields;
  for (const std::string& name : labels.names) {
    for (const auto& [symbol, rest] : cuts_of(name)) {
      for (const PriceField field :
           {PriceField::open, PriceField::high, PriceField::low, PriceField::close}) {
        if (price_rank(rest, field) > 3) fields[symbol].insert(field);
      }
    }
  }
  Labels split = labels;
  for (std::size_t i = 0; i < labels.names.size(); ++i) {
    for (const auto& [symbol, rest] : cuts_of(labels.names[i])) {
      const auto found = fields.find(symbol);
      const std::string plain = plain_name(symbol);
      if (found == fields.end() || found->second.size() < 4 || plain.starts_with("adj") ||
          symbol.size() <= split.groups[i].size()) {
        continue;
      }
      split.groups[i] = symbol;
      split.names[i] = rest;
    }
  }
  labels = split;
}

bool is_side(std::string_view word) {
  constexpr std::array sides{"buy", "sell", "b", "s", "bid", "ask", "true", "false"};
  return std::ranges::count(sides, kit::lower_case(word)) > 0;
}

class LayoutFinder {
 public:
  LayoutFinder(const RowReader& rows, const ColumnSurvey& survey, const TimeColumn& stamps,
               const ReadOptions& options, ReadReport& report)
      : rows_(rows),
        survey_(survey),
        options_(options),
        report_(report),
        labels_{rows.header.names, rows.header.groups},
        taken_(labels_.names.size()),
        planned_(labels_.names.size(), no_column) {
    labels_.groups.resize(labels_.names.size());
    taken_[stamps.column] = true;
    if (stamps.clock != no_column) taken_[stamps.clock] = true;
    if (rows.header.groups.empty()) find_symbols(stamps);
    if (!rows.header.written) name_by_place(stamps.column);
  }

  BarLayout find() {
    const auto is_open = [](const std::string& name) {
      return price_rank(name, PriceField::open) > 0;
    };
    const bool plain = options_.columns.contains("close") || !rows_.header.groups.empty() ||
                       std::any_of(labels_.names.begin(), labels_.names.end(), is_open);
    if (!plain) split_names(labels_);
    std::map<std::string, std::vector<std::size_t>> groups;
    std::map<std::string, std::size_t> sizes;
    for (const std::string& group : labels_.groups) ++sizes[group];
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      // A label over one or two columns cannot be a symbol with bars, so all share those.
      const bool whole = sizes[labels_.groups[i]] > 2 || !options_.columns.empty();
      if (!taken_[i]) groups[whole ? labels_.groups[i] : ""].push_back(i);
    }
    const std::vector<std::size_t> shared = groups[""];
    if (groups.size() > 1) groups.erase("");
    if (groups.size() * shared.size() > most_shared_columns) {
      throw Refusal(
          concat(rows_.origin.name, ": ", groups.size(), " symbols each get the ", shared.size(),
                 " columns that name no symbol, which is over the limit of ", most_shared_columns,
                 " in all; move those to a file for the source `table`"));
    }
    for (auto& [symbol, columns] : groups) {
      const std::string side = plain_name(symbol);
      if (groups.size() > 1 &&
          (side == "bid" || side == "ask" || layout_.plan.symbol != no_column)) {
        throw Refusal(concat(rows_.origin.name, " has several sets of prices, among ",
                             quoted_list(rows_.header.names), "; choose one in `columns`"));
      }
      if (!symbol.empty()) columns.insert(columns.end(), shared.begin(), shared.end());
      // The one set of "Daily Open" and so on names no symbol.
      const auto small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
      const bool named =
          plain || groups.size() > 1 || std::none_of(symbol.begin(), symbol.end(), small);
      add_group(named ? symbol : "", columns);
    }
    return layout_;
  }

 private:
  void find_symbols(const TimeColumn& stamps) {
    std::size_t column = find_symbol_column(rows_, options_, 1);
    for (const std::size_t near : {std::size_t{0}, stamps.column + 1}) {
      if (column != no_column || rows_.header.written || near >= taken_.size()) break;
      if (!taken_[near] && survey_[near].filled > 0 && survey_[near].numbers == 0 &&
          survey_[near].dates == 0 &&
          !(options_.from_trades && is_side(survey_[near].first_word))) {
        column = near;
      }
    }
    if (column == no_column || taken_[column] || survey_[column].filled == 0) return;
    taken_[column] = true;
    layout_.plan.symbol = plan({column, Holds::text, true});
  }

  /// With no header, the five follow the time.
  void name_by_place(std::size_t time) {
    std::size_t next = 0;
    for (std::size_t i = time + 1; i < taken_.size() && next < bar_names.size(); ++i) {
      if (!taken_[i]) labels_.names[i] = bar_names[next++];
    }
  }

  std::size_t plan(const PlannedColumn& column) {
    std::size_t& at = planned_[column.column];
    if (at == no_column) {
      at = layout_.plan.columns.size();
      layout_.plan.columns.push_back(column);
    }
    return at;
  }

  NamedColumn number_column(std::size_t column) {
    return {plan({column, Holds::numbers, true}), labels_.names[column]};
  }

  std::vector<std::size_t> all_chosen(const std::string& role,
                                      const std::vector<std::size_t>& columns) const {
    const auto given = options_.columns.find(role);
    if (given == options_.columns.end()) return {};
    const bool whole_file = labels_.groups[columns.empty() ? 0 : columns[0]].empty();
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const std::size_t column : columns) names.push_back(labels_.names[column]);
    std::vector<std::size_t> found;
    for (const ColumnChoice& choice : given->second) {
      const std::size_t column = whole_file ? chosen_column(rows_, rows_.header.names, choice)
                                            : columns[chosen_column(rows_, names, choice)];
      if (std::ranges::count(found, column) > 0) {
        throw Refusal(choice.parameter, rows_.describe(column) + " is listed twice; remove one");
      }
      found.push_back(column);
    }
    return found;
  }

  std::size_t chosen(const std::string& role, const std::vector<std::size_t>& columns) const {
    const std::vector<std::size_t> found = all_chosen(role, columns);
    return found.empty() ? no_column : found[0];
  }

  /// The columns in which to look for prices. Where a whole bar is followed by a second open, and
  /// by a better name for the close, those are a study's and must not be mixed into it.
  std::vector<std::size_t> price_columns(const std::vector<std::size_t>& columns) {
    const auto rank = [&](const std::vector<std::size_t>& among, PriceField field) {
      int best = 0;
      for (const std::size_t column : among)
        best = std::max(best, price_rank(labels_.names[column], field));
      return best;
    };
    const int open_rank = rank(columns, PriceField::open);
    std::vector<std::size_t> first;
    std::size_t opens = 0;
    for (const std::size_t column : columns) {
      if (price_rank(labels_.names[column], PriceField::open) == open_rank && ++opens == 2) break;
      first.push_back(column);
    }
    const int close_rank = rank(first, PriceField::close);
    if (open_rank == 0 || rank(first, PriceField::high) == 0 || rank(first, PriceField::low) == 0 ||
        close_rank < 2 || close_rank == rank(columns, PriceField::close)) {
      return columns;
    }
    report_.notice(concat(rows_.origin.name, ": a second set of prices starts at column ",
                          columns[first.size()] + 1,
                          "; the first is used unless `columns` says otherwise"));
    return first;
  }

  std::size_t best_price(PriceField field, const std::vector<std::size_t>& columns,
                         const char* role) {
    std::size_t best = no_column;
    std::size_t rival = no_column;
    int best_rank = 0;
    for (const std::size_t column : columns) {
      const int rank = price_rank(labels_.names[column], field);
      if (rank > best_rank) {
        best = column;
        best_rank = rank;
        rival = no_column;
      } else if (rank > 0 && rank == best_rank && survey_[column].hash != survey_[best].hash) {
        rival = column;
      }
    }
    if (rival == no_column) return best;
    const std::string both = concat(
        rows_.origin.name, ": both ", in_quotes(labels_.names[best]), " (column ", best + 1,
        ") and ", in_quotes(labels_.names[rival]), " (column ", rival + 1, ") could be the ", role);
    // Charting programs put their studies, which users name as they like, after the bar.
    if (labels_.names[best] != role || labels_.names[rival] == role) {
      throw Refusal(concat(both, "; give the name or number of one in `columns.", role, "`"));
    }
    report_.notice(concat(both, "; the first is used unless `columns.", role, "` says otherwise"));
    return best;
  }

  [[noreturn]] void refuse_missing(const std::vector<std::string>& roles) const {
    const std::string missing =
        concat(rows_.origin.name, ": found no column for ", kit::join(roles));
    if (!rows_.header.written) {
      throw Refusal(concat(missing, ". It has no header and ", count_of(taken_.size(), "column"),
                           ", where a time, open, high, low, close and volume are expected; give "
                           "their numbers in `columns`"));
    }
    throw Refusal(concat(missing, " among ", quoted_list(rows_.header.names),
                         "; say which it is in `columns`, like {\"", roles[0],
                         "\": \"NAME\"}. If these are not bars, use the source `table`: for "
                         "`envrack data`, add --set type=table"));
  }

  void add_group(const std::string& symbol, std::vector<std::size_t> columns) {
    std::array<std::size_t, bar_columns> found{};
    for (std::size_t i = 0; i < found.size(); ++i) found[i] = chosen(bar_names[i], columns);
    const std::vector<std::size_t> volumes = all_chosen("volume", columns);
    std::size_t adjusted = chosen("adjusted_close", columns);
    const auto take_found = [&] {
      std::erase_if(columns, [&](std::size_t column) {
        return column == adjusted || std::ranges::count(volumes, column) > 0 ||
               std::find(found.begin(), found.end(), column) != found.end();
      });
    };
    take_found();
    BarGroup group{symbol};
    std::vector<std::string> missing;
    const std::vector<std::size_t> candidates = price_columns(columns);
    for (std::size_t i = 0; i < group.prices.size(); ++i) {
      if (found[i] == no_column)
        found[i] = best_price(static_cast<PriceField>(i), candidates, bar_names[i]);
      if (found[i] == no_column) missing.emplace_back(bar_names[i]);
      if (found[i] != no_column) group.prices[i] = number_column(found[i]);
    }
    if (!missing.empty()) refuse_missing(missing);
    take_found();
    if (adjusted == no_column && !options_.from_trades)
      adjusted = best_price(PriceField::adjusted_close, columns, "adjusted_close");
    if (adjusted != no_column) group.adjusted_close = number_column(adjusted);
    take_found();
    for (const std::size_t column : volumes) {
      (group.volumes.empty() ? group.volumes : group.volume_parts).push_back(number_column(column));
    }
    if (!options_.from_trades) add_others(columns, group);
    layout_.groups.push_back(group);
  }

  void add_others(const std::vector<std::size_t>& columns, BarGroup& group) {
    const bool volume_chosen = !group.volumes.empty();
    for (const std::size_t column : columns) {
      const std::string& name = labels_.names[column];
      const CellCounts& profile = survey_[column];
      const VolumeRank rank = volume_chosen ? no_volume : volume_rank(name);
      if (rank == plain_volume || (rank != no_volume && profile.mostly(profile.numbers))) {
        group.volumes.push_back(number_column(column));
      } else if (!is_index_name(name) &&
                 plan_column(rows_, survey_, options_, column, report_).holds == Holds::numbers) {
        group.extras.push_back({plan({column}), name});
      }
    }
    std::stable_sort(group.volumes.begin(), group.volumes.end(),
                     [](const NamedColumn& a, const NamedColumn& b) {
                       return volume_rank(a.name) > volume_rank(b.name);
                     });
  }

  const RowReader& rows_;
  const ColumnSurvey& survey_;
  const ReadOptions& options_;
  ReadReport& report_;
  Labels labels_;
  std::vector<bool> taken_;           // By the time or the symbol.
  std::vector<std::size_t> planned_;  // Each column's place in the plan.
  BarLayout layout_;
};

}  // namespace

BarLayout find_bar_layout(const RowReader& rows, const ColumnSurvey& survey,
                          const TimeColumn& stamps, const ReadOptions& options,
                          ReadReport& report) {
  return LayoutFinder(rows, survey, stamps, options, report).find();
}

}  // namespace envrack::files
