// The sources `bars` and `table`. The first byte chooses the source, and the next two a setting
// each. The rest is a file, or with form feeds a folder's files.
#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include <envrack/entry.h>
#include <envrack/detail/utf8.hpp>
#include <envrack/table.hpp>

#include "core/error.hpp"
#include "fuzz.hpp"
#include "manifest/manifest.hpp"
#include "runtime/compose/host_services.hpp"

extern "C" const envrack_plugin* envrack_entry();

namespace envrack::fuzz {
namespace {

constexpr std::array settings{
    "files=auto",
    "files=join",
    "files=symbols",
    "bad_rows=drop",
    "timezone=America/New_York",
    "timezone=Australia/Lord_Howe",
    "timezone=+14:00",
    "repeated_hour=second",
    "date_order=dmy",
    "date_order=ymd",
    "time_unit=s",
    "time_unit=ns",
    "time_unit=spreadsheet",
    "date=2261-12-31",
    "date_format=%Y%m",
    "date_format=%d%b%y %I:%M:%S.%f%p %z",
    "separator=space",
    "decimal=,",
    "encoding=GB18030",
    "encoding=UTF-16LE",
    R"(symbols=["A"])",
    R"(names=["time", "open", "high", "low", "close", "volume"])",
    R"(columns={"timestamp": [1, 2], "symbol": 3})",
    R"(columns={"timestamp": "\u0434\u0430\u0442\u0430"})",
    R"(columns={"open": 2, "high": 2, "low": 2, "close": 2})",
    R"(columns={"volume": "v", "adjusted_close": "close"})",
    "period=1mo",
    "period=120y",
    "period=1h",
    "stamps=end",
    R"(session={"open": "09:30", "close": "16:00", "timezone": "America/New_York"})",
    R"(session={"open": "18:00", "close": "17:00", "timezone": "Asia/Tokyo"})",
    R"(from_trades={"price": 2, "amount": 3})",
    R"(columns={"volume": [6, 7]})",
    "price_scale=1e-9",
    "bad_rows=widen",
    "adjust=true",
    "duplicates=last",
    "follow=true"};

/// Checking parameters takes far longer than reading a small file, so each setting is checked once.
/// One that the source does not have is left out.
class Source {
 public:
  explicit Source(std::size_t number)
      : code(host::adopt_component(*envrack_entry()->components[number])),
        defaults_(host::check_parameters({}, code->info.schema).complete) {
    for (const char* setting : settings) {
      try {
        const auto edit = host::Edit::parse(setting);
        host::check_parameters({.parameters = edit.applied_to("{}")}, code->info.schema);
        edits_.push_back(edit);
      } catch (const host::InputError&) {
        edits_.push_back(edits_[0]);
      }
    }
  }

  const std::string& parameters(const char* path, std::string_view choices) {
    const auto edit = [&](std::size_t at) -> const host::Edit& {
      return edits_[static_cast<unsigned char>(choices[at]) % edits_.size()];
    };
    std::string& known = known_[{&edit(0), &edit(1), path}];
    if (known.empty()) {
      known = edit(1).applied_to(edit(0).applied_to(defaults_));
      known.insert(1, kit::concat(R"("path": ")", path, R"(", )"));
    }
    return known;
  }

  std::shared_ptr<const host::LoadedComponent> code;

 private:
  std::string defaults_;
  std::vector<host::Edit> edits_;
  std::map<std::tuple<const host::Edit*, const host::Edit*, std::string>, std::string> known_;
};

void write_files(const std::vector<std::string>& files) {
  if (files.size() == 1) {
    write_scratch("one.csv", files[0]);
    return;
  }
  constexpr std::array names{"many/A.csv", "many/B-2023.csv", "many/B-2024.csv"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    write_scratch(names[i], files[std::min(i, files.size() - 1)]);
  }
}

void check_texts(const char* const* list) {
  std::vector<std::string> texts = kit::names_of(list);
  require(std::all_of(texts.begin(), texts.end(), detail::is_utf8), "text is UTF-8");
  std::sort(texts.begin(), texts.end());
  require(std::adjacent_find(texts.begin(), texts.end()) == texts.end(), "names stay distinct");
}

void check_table(const Table& table) {
  require(table.rows() > 0, "a table has rows");
  require(std::is_sorted(table.stamps().begin(), table.stamps().end()), "stamps never fall");
  for (const std::string& name : table.column_names()) {
    const std::array<const char*, 2> alone{name.c_str(), nullptr};
    check_texts(alone.data());
    check_texts(table.column(name).labels);
    check_texts(table.column(name).categories);
  }
}

void check_bars(const Table& bars) {
  require(bars.period() > 0, "bars have a length");
  for (std::size_t row = 0; row < bars.rows(); ++row) {
    require(bars.stamps()[row] < bars.known_at()[row], "a bar is known only after it starts");
    require(row == 0 || bars.known_at()[row - 1] <= bars.stamps()[row], "bars do not overlap");
  }
  const auto open = bars.values("open");
  const auto high = bars.values("high");
  const auto low = bars.values("low");
  const auto close = bars.values("close");
  const auto volume = bars.values("volume");
  const bool several = close.size() > bars.rows();
  const auto traded = several ? bars.values<Flag>("traded") : std::span<const Flag>();
  for (std::size_t i = 0; i < close.size(); ++i) {
    require(low[i] <= std::min(open[i], close[i]) && std::max(open[i], close[i]) <= high[i],
            "the high and the low enclose the open and the close");
    require(low[i] > 0 || (several && traded[i] == 0), "prices are above zero");
    require(std::isfinite(high[i] + 0 * volume[i]) && volume[i] >= 0, "values are finite");
  }
}

}  // namespace

void tables(std::string_view input) {
  static std::array sources{Source(0), Source(1)};
  if (input.size() < 3) return;
  Source& chosen = sources[input[0] & 1];
  const std::vector<std::string> files = pieces_of(input.substr(3));
  write_files(files);

  host::Composition composition;
  composition.manifest.folder = scratch("");
  host::Instance source;
  source.entry = {.kind = ENVRACK_KIND_SOURCE, .key = "data"};
  source.code = chosen.code;
  source.parameters.complete =
      chosen.parameters(files.size() > 1 ? "many" : "one.csv", input.substr(1));
  host::Model model(chosen.code);
  try {
    host::call_create({composition, 0, source}, model);
  } catch (const host::InputError&) {
    return;
  }
  const Table table(source.tables.at("data")->view(), "data");
  check_table(table);
  if (source.code->info.name == "bars") check_bars(table);
}

}  // namespace envrack::fuzz
