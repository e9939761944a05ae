// Source `derived`: new columns from expressions over another table's. When that table grows, only
// the new rows are computed.
#include <algorithm>
#include <cmath>
#include <envrack/envrack.hpp>
#include <envrack/kit/precompute.hpp>
#include <envrack/kit/table_slice.hpp>
#include <envrack/trading/adjusted.hpp>
#include <envrack/trading/warm_up.hpp>
#include <utility>

#include "carrier.hpp"
#include "evaluator.hpp"

namespace envrack::derived {
namespace {

constexpr std::size_t most_columns = 1000;
constexpr std::size_t most_values = 1'000'000'000;

void check_size(const Value& columns, std::size_t cells) {
  const std::size_t count = columns.items().size();
  if (count == 0 || count > most_columns) {
    columns.refuse(kit::concat("it has ", count, " columns; give from 1 to ", most_columns));
  }
  if (cells <= most_values / count) return;
  columns.refuse(kit::concat("the table would hold ", cells * count, " values, past the limit of ",
                             most_values, "; use fewer rows, symbols or columns"));
}

/// A long table whose symbols go by another name would have them mixed in every window.
void warn_of_hidden_symbols(Setup& setup, const Table& table) {
  setup.notice(kit::concat("table '", table.name(),
                           "' repeats stamps and names no symbols, so its rows are taken as one "
                           "series; if a column tells symbols apart, name it in that source's "
                           "`columns.symbol`"));
}

/// The table's times and flags, and the column that says which rows are a symbol's.
NewTable skeleton_of(const trading::SideTable& side) {
  const Table& table = side.table();
  const envrack_column* kept =
      side.is_long() ? trading::find_symbol_column(table) : table.find_column("traded");
  NewTable result = kit::to_publish(table);
  std::erase_if(result.columns, [&](const NewColumn& column) {
    return kept == nullptr || column.name != kept->name ||
           (!side.is_long() && column.type != ENVRACK_FLAG);
  });
  return result;
}

/// The columns as far as they have been computed.
struct DerivedTable {
  std::optional<Table> table;
  std::size_t rows_read = 0;
  std::size_t lone_rows = 0;  // Of a long table: those that share their moment with no other.
  Pasts pasts;
  Carrier carrier;
  std::vector<bool> has_value;  // By column.
  bool hides_symbols = false;

  void note_lone_rows(Setup& setup, const Table& source, const DerivedPlan& plan,
                      const Panel& panel) {
    for (std::size_t moment = 0; moment < panel.moments(); ++moment) {
      if (panel.places_at(moment).size() == 1) ++lone_rows;
    }
    if (!plan.compares_symbols() || panel.symbols().size() < 2 || 2 * lone_rows <= source.rows()) {
      return;
    }
    setup.notice(
        kit::concat("most rows of table '", source.name(),
                    "' have a stamp to themselves, so rank, demean and zscore compare them "
                    "with no other symbol; derive a table with \"carry\": true first, and "
                    "compare the symbols of that one"));
  }

  /// False if the new rows join a moment whose symbols have been compared.
  bool extend(Setup& setup, const Table& source) {
    const std::size_t first = std::exchange(rows_read, source.rows());
    const kit::TableSlice added(source, first);
    const trading::SideTable side(added.table(), "table", 0);
    const auto stamps = source.stamps().subspan(first > 0 ? first - 1 : 0);
    if (side.is_long() && first > 0 && stamps.size() > 1 && stamps[0] == stamps[1]) return false;
    const std::size_t width = Panel::width_of(side);
    check_size(setup.parameter("columns"), source.rows() * width);
    const DerivedPlan plan(setup.parameter("columns"), side);
    if (side.symbols().empty() && std::ranges::adjacent_find(stamps) != stamps.end()) {
      hides_symbols = true;
    }
    for (const DerivedPlan::NamedExpression& column : plan.columns()) {
      for (const std::string& doubt : column.expression.doubts()) {
        setup.notice(kit::concat(column.parameter, ": ", doubt));
      }
    }
    if (hides_symbols) warn_of_hidden_symbols(setup, source);
    const Panel panel(side);
    if (side.is_long()) note_lone_rows(setup, source, plan, panel);
    std::vector<Series> cells = compute_columns(setup, plan, panel, pasts);

    NewTable rows = skeleton_of(side);
    Carrier::CarriedRows carried;
    if (side.is_long() && setup.parameter("carry").boolean()) {
      const std::size_t so_far = table ? table->rows() : 0;
      check_size(setup.parameter("columns"), so_far + panel.moments() * panel.symbols().size());
      carried = carrier.carry(side.table(), panel, cells);
      cells = std::move(carried.cells);
      rows.rows = carried.stamps.size();
      rows.stamps = carried.stamps.data();
      rows.known_at = carried.known_at.data();
      rows.columns.front().values = carried.symbols.data();
    } else if (setup.parameter("carry").boolean()) {
      throw Refusal("carry", kit::concat("table '", source.name(),
                                         "' has no column of symbols, so it has no rows to add"));
    }
    has_value.resize(cells.size());
    const auto is_gap = [](double value) { return std::isnan(value); };
    for (std::size_t i = 0; i < cells.size(); ++i) {
      NewColumn column{plan.columns()[i].name, ENVRACK_F64, cells[i].data(), width};
      if (!side.is_long()) column.labels = side.symbols();
      if (std::ranges::any_of(cells[i], is_gap)) column.flags = ENVRACK_COLUMN_HAS_GAPS;
      if (!std::ranges::all_of(cells[i], is_gap)) has_value[i] = true;
      if (source.rows() > 0 && !has_value[i]) {
        setup.notice(kit::concat("column '", column.name,
                                 "' has no value in any row; check that its windows fit the rows "
                                 "that there are, and that zscore has several symbols to compare"));
      }
      rows.columns.push_back(std::move(column));
    }
    table = setup.publish(rows);
    return true;
  }
};

struct Derived {
  static constexpr About about{
      .kind = Kind::source,
      .name = "derived",
      .summary = "Columns computed from another table's, through time and across symbols.",
      .schema = R"json({
    "type": "object",
    "required": ["table", "columns"],
    "properties": {
      "table": {"type": "string",
        "description": "The table to compute from: an earlier entry of \"data\"."},
      "columns": {"type": "object",
        "additionalProperties": {"type": "string", "minLength": 1, "maxLength": 4000},
        "description": "Each new column's name and expression, such as rank(close / lag(close, 20))."},
      "carry": {"type": "boolean", "default": false,
        "description": "For a long table: gives every symbol a row at each stamp, with its newest values, so that a later entry can compare symbols that report on different days."}
    }})json"};

  explicit Derived(Setup& setup) {
    const Table source = setup.table(setup.parameter("table").text(), "table");
    const auto extend = [&](DerivedTable& so_far) { return so_far.extend(setup, source); };
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    const Table published =
        kit::precompute<DerivedTable>(setup, "columns", {}, extend).table.value();
    trading::mark_warming_up(setup, published);
    if (published.find_column("close") != nullptr && trading::prices_are_adjusted(setup, source)) {
      trading::mark_adjusted(setup, published);
    }
  }
};

}  // namespace
}  // namespace envrack::derived

ENVRACK_PLUGIN(envrack::derived::Derived)
