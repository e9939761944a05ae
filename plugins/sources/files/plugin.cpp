// The sources `bars` and `table`, and their parameters.
#include <envrack/envrack.hpp>

#include "bytes/follow.hpp"
#include "sources.hpp"

// The two schemas share most of their text, and only the preprocessor joins literals.
#define COLUMN_CHOICE(what) \
  R"({"type": ["string", "integer"], "minimum": 1, "description": "The column of )" what R"(."})"

// clang-format off
#define TIME_AND_SYMBOL_COLUMNS                                                           \
  R"("timestamp": {"type": ["string", "integer", "array"], "minimum": 1, "minItems": 1,)" \
  R"(  "maxItems": 2, "items": )" COLUMN_CHOICE("a date or a time")                       \
  R"(, "description": "One column, or a date's and a time's."},)"                         \
  R"("symbol": )" COLUMN_CHOICE("symbols")
// clang-format on

#define READING_PARAMETERS                                                                                                                                                                           \
  R"("path": {"type": ["string", "array"], "minLength": 1, "minItems": 1,)"                                                                                                                          \
  R"(  "items": {"type": "string", "minLength": 1},)"                                                                                                                                                \
  R"(  "description": "A file of text, Parquet, Feather or JSON, or a workbook; a folder or an archive of them; or a list of those."},)"                                                             \
  R"("sheet": {"type": ["string", "integer"], "minimum": 1,)"                                                                                                                                        \
  R"(  "description": "A workbook's sheet, by its name or its number from 1. The first with data, if absent."},)"                                                                                    \
  R"("frame": {"type": "string",)"                                                                                                                                                                   \
  R"(  "description": "In place of `path`: a table that the caller holds, such as a DataFrame."},)"                                                                                                  \
  R"("frame_times": {"enum": ["utc", "local"], "default": "utc",)"                                                                                                                                   \
  R"(  "description": "Whether a frame's times are instants, or wall-clock times in `timezone`."},)"                                                                                                 \
  R"("files": {"enum": ["auto", "symbols", "join"], "default": "auto",)"                                                                                                                             \
  R"(  "description": "Whether each file is a symbol, or a piece of the same series. With auto, a folder's files are symbols unless their names differ only by a date, and a list's are pieces."},)" \
  R"("symbols": {"type": "array", "minItems": 1, "items": {"type": "string"},)"                                                                                                                      \
  R"(  "description": "The symbols to keep. All, if absent."},)"                                                                                                                                     \
  R"("timezone": {"type": "string", "default": "UTC",)"                                                                                                                                              \
  R"(  "description": "For stamps that state no zone: an IANA name, or an offset such as -05:00."},)"                                                                                                \
  R"("repeated_hour": {"enum": ["first", "second"],)"                                                                                                                                                \
  R"(  "description": "Which is meant when the clocks go back and the order of the rows does not tell."},)"                                                                                          \
  R"("date_order": {"enum": ["dmy", "mdy", "ymd"],)"                                                                                                                                                 \
  R"(  "description": "How to read 01/02/03. Inferred from the whole file if absent."},)"                                                                                                            \
  R"("date_format": {"type": "string", "minLength": 1, "maxLength": 100,)"                                                                                                                           \
  R"(  "description": "How the stamps are written, as in strptime, such as %Y%m. For what no rule settles."},)"                                                                                      \
  R"("time_unit": {"enum": ["s", "ms", "us", "ns", "spreadsheet"],)"                                                                                                                                 \
  R"(  "description": "What a stamp that is a bare number counts. Inferred from its size if absent."},)"                                                                                             \
  R"("date": {"type": "string", "description": "The date of a file that has only times of day."},)"                                                                                                  \
  R"("names": {"type": "array", "minItems": 1, "items": {"type": "string"},)"                                                                                                                        \
  R"(  "description": "A name for each column, where the file has no header or a poor one."},)"                                                                                                      \
  R"("separator": {"enum": [",", ";", "|", ":", "~", "^", "\t", " ", "tab", "space"],)"                                                                                                              \
  R"(  "description": "What parts the cells. Inferred if absent."},)"                                                                                                                                \
  R"("decimal": {"enum": [".", ","], "description": "The decimal mark. Inferred if absent."},)"                                                                                                      \
  R"("encoding": {"type": "string",)"                                                                                                                                                                \
  R"(  "description": "Such as CP1251 or GBK, by iconv's name. Guessed if absent."},)"

namespace envrack::files {
namespace {

constexpr const char* bars_schema = R"({"type": "object", "properties": {)" READING_PARAMETERS R"(
  "columns": {"type": "object", "additionalProperties": false,
    "description": "The file's name or number, from 1, for any column that is not found by itself.",
    "properties": {)" TIME_AND_SYMBOL_COLUMNS R"(,
      "open": )" COLUMN_CHOICE("opens") R"(, "high": )" COLUMN_CHOICE("highs") R"(,
      "low": )" COLUMN_CHOICE("lows") R"(, "close": )" COLUMN_CHOICE("closes") R"(,
      "volume": {"type": ["string", "integer", "array"], "minimum": 1, "minItems": 1, "maxItems": 16,
        "items": )" COLUMN_CHOICE("a part of the volume") R"(,
        "description": "The column of volumes, or several to add up."},
      "adjusted_close": )" COLUMN_CHOICE("closes adjusted for splits and dividends") R"(}},
  "from_trades": {"type": "object", "additionalProperties": false, "required": ["price", "amount"],
    "description": "The rows are trades, to be joined into bars of `period`.",
    "properties": {"price": )" COLUMN_CHOICE("prices") R"(, "amount": )" COLUMN_CHOICE(
    "amounts") R"(}},
  "price_scale": {"type": "number", "exclusiveMinimum": 0, "x-meaning": "decides",
    "description": "Multiplies the prices, such as by 1e-9 where they are written as whole billionths."},
  "bad_rows": {"enum": ["refuse", "drop", "widen"], "default": "refuse",
    "description": "What to do with a damaged or impossible row. With widen, a high and low are moved to enclose the open and close, and other faults are refused. Such rows are counted."},
  "period": {"type": "string",
    "description": "The length of a bar, like 5m, 1d or 1mo. Inferred from the whole file if absent."},
  "stamps": {"enum": ["start", "end"],
    "description": "Which end of a bar its stamp is. The start, unless the column's name says otherwise."},
  "session": {"type": ["string", "object"], "additionalProperties": false,
    "description": "The market's hours, so that a bar ends at the closing bell. A text names a calendar.",
    "properties": {
      "calendar": {"type": "string",
        "description": "In place of the hours: an exchange in the Python package exchange_calendars, like XNYS."},
      "open": {"type": "string", "description": "Like 09:30. Daily bars then start here."},
      "close": {"type": "string", "description": "Like 16:00."},
      "break": {"type": "array", "minItems": 2, "maxItems": 2, "items": {"type": "string"},
        "description": "The start and the end of a break for lunch."},
      "timezone": {"type": "string", "description": "The market's zone, if not `timezone`."},
      "weekend": {"type": "array", "maxItems": 6,
        "items": {"enum": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]},
        "description": "The days of the week on which it is closed."},
      "holidays": {"type": ["string", "array"], "items": {"type": "string"},
        "description": "The dates on which it is closed: a list, or a file with one a line."},
      "half_days": {"type": ["string", "array"], "items": {"type": "string"},
        "description": "Dates with their close, like 2024-07-03 13:00, or their open and close: a list, or a file with one a line."}}},
  "adjust": {"type": "boolean", "x-meaning": "decides",
    "description": "Scale all four prices by the adjusted close. If absent they are kept, with a notice."},
  "duplicates": {"enum": ["refuse", "first", "last"], "default": "refuse",
    "description": "Which row to keep, in the file's order, when a stamp repeats with other values."}
}})";

constexpr const char* table_schema = R"({"type": "object", "properties": {)" READING_PARAMETERS R"(
  "columns": {"type": "object", "additionalProperties": false,
    "description": "The file's name or number, from 1, for a column that is not found by itself.",
    "properties": {)" TIME_AND_SYMBOL_COLUMNS R"(}},
  "period": {"type": "string",
    "description": "Each row describes a span of this length from its stamp, like 1h or 3mo, and is known when that ends."},
  "bad_rows": {"enum": ["refuse", "drop"], "default": "refuse",
    "description": "What to do with a damaged or impossible row. Dropped rows are counted."},
  "dates_only": {"type": "boolean",
    "description": "The stamps are only dates, so a reader must state a delay. If absent, true when all are midnight and no `period` covers the day."},
  "timed": {"type": "boolean",
    "description": "False for a list with no times, such as of sectors, which no feature can read. If absent, false when a file has only symbols and words."},
  "follow": {"type": "boolean",
    "description": "Take up the rows that are added to the files during a run. If absent, true when an earlier source is live."}
}})";

struct BarsSource {
  static constexpr About about{
      .kind = Kind::source,
      .name = "bars",
      .version = "1.1.0",
      .summary = "Price bars of one or many symbols, from files as vendors write them",
      .schema = bars_schema};

  explicit BarsSource(Setup& setup) { publish_bars(setup); }
};

struct TableSource {
  static constexpr About about{
      .kind = Kind::source,
      .name = "table",
      .version = "1.1.0",
      .summary = "Any time-stamped columns from files: sentiment, a book, trades",
      .schema = table_schema};

  explicit TableSource(Setup& setup) {
    if (follows(setup)) files_ = state_of_files(setup);
    if (!files_.empty() && publish_table(setup, true)) return;
    files_.clear();
    publish_table(setup, false);
  }

  void grow(Setup& setup, std::int64_t /*time*/, std::int64_t /*timeout*/) {
    if (files_.empty()) return;
    std::string now = state_of_files(setup);
    if (now == files_) return;
    files_ = std::move(now);
    try {
      publish_table(setup, true);
    } catch (const Refusal& refusal) {
      // Readers have a max_age for this, and stopping would leave a position unattended.
      setup.notice(kit::concat(refusal.what(), "; no rows are added until that is put right"));
    }
  }

 private:
  std::string files_;  // Empty unless they are followed.
};

}  // namespace
}  // namespace envrack::files

ENVRACK_PLUGIN(envrack::files::BarsSource, envrack::files::TableSource)
