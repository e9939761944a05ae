// The parameters of the sources `bars` and `table`.
#pragma once

#include <envrack/kit/parameters.hpp>

namespace envrack::files {

/// Those that the two share.
inline constexpr char reading_parameters[] = R"(
  "path": {"type": ["string", "array"], "minLength": 1, "minItems": 1,
    "items": {"type": "string", "minLength": 1},
    "description": "A file of text, Parquet, Feather or JSON, or a workbook; a folder or an archive of them; or a list of those."},
  "sheet": {"type": ["string", "integer"], "minimum": 1,
    "description": "A workbook's sheet, by its name or its number from 1. The first with data, if absent."},
  "frame": {"type": "string",
    "description":
      "In place of `path`: the name of a table passed from code, such as a DataFrame."},
  "frame_times": {"enum": ["utc", "local"], "default": "utc",
    "description": "Whether a frame's times are instants, or wall-clock times in `timezone`."},
  "files": {"enum": ["auto", "symbols", "join"], "default": "auto",
    "description": "Whether each file is a symbol, or a piece of the same series. With auto, a folder's files are symbols unless their names differ only by a date, and a list's are pieces."},
  "symbols": {"type": "array", "minItems": 1, "items": {"type": "string"},
    "description": "The symbols to keep. All, if absent."},
  "timezone": {"type": "string", "default": "UTC",
    "description": "The zone of timestamps that state none, such as America/New_York or -05:00."},
  "repeated_hour": {"enum": ["first", "second"],
    "description":
      "Which of two equal hours is meant when the clocks go back, if row order does not tell."},
  "date_order": {"enum": ["dmy", "mdy", "ymd"],
    "description": "How to read 01/02/03. Inferred from the whole file if absent."},
  "date_format": {"type": "string", "minLength": 1, "maxLength": 100,
    "description": "The timestamps' format, as in strptime, such as %Y%m. Most files need none."},
  "time_unit": {"enum": ["s", "ms", "us", "ns", "spreadsheet"],
    "description":
      "The unit of a timestamp that is a plain number. Inferred from its size if absent."},
  "date": {"type": "string", "description": "The date of a file that has only times of day."},
  "names": {"type": "array", "minItems": 1, "items": {"type": "string"},
    "description": "A name for each column, where the file has no header or a poor one."},
  "separator": {"enum": [",", ";", "|", ":", "~", "^", "\t", " ", "tab", "space"],
    "description": "The character between cells. Inferred if absent."},
  "decimal": {"enum": [".", ","], "description": "The decimal mark. Inferred if absent."},
  "encoding": {"type": "string",
    "description":
      "The text's encoding, by iconv's name, such as CP1251 or GBK. Guessed if absent."},)";

inline constexpr char time_and_symbol_columns[] = R"(
  "timestamp": {"type": ["string", "integer", "array"], "minimum": 1, "minItems": 1, "maxItems": 2,
    "items": {"type": ["string", "integer"], "minimum": 1, "description": "The column of a date or a time."},
    "description": "The column of times, or two columns: the date and the time of day."},
  "symbol": {"type": ["string", "integer"], "minimum": 1, "description": "The column of symbols."})";

inline constexpr auto bars_schema =
    kit::join_schema(R"({"type": "object", "properties": {)", reading_parameters, R"(
  "columns": {"type": "object", "additionalProperties": false,
    "description": "The file's name or number, from 1, for any column that is not found by itself.",
    "properties": {)",
                     time_and_symbol_columns, R"(,
      "open": {"type": ["string", "integer"], "minimum": 1, "description": "The column of opens."},
      "high": {"type": ["string", "integer"], "minimum": 1, "description": "The column of highs."},
      "low": {"type": ["string", "integer"], "minimum": 1, "description": "The column of lows."},
      "close": {"type": ["string", "integer"], "minimum": 1, "description": "The column of closes."},
      "volume": {"type": ["string", "integer", "array"], "minimum": 1, "minItems": 1, "maxItems": 16,
        "items": {"type": ["string", "integer"], "minimum": 1, "description": "The column of a part of the volume."},
        "description": "The column of volumes, or several to add up."},
      "adjusted_close": {"type": ["string", "integer"], "minimum": 1, "description": "The column of closes adjusted for splits and dividends."}}},
  "from_trades": {"type": "object", "additionalProperties": false, "required": ["price", "amount"],
    "description": "The rows are trades, to be joined into bars of `period`.",
    "properties": {
      "price": {"type": ["string", "integer"], "minimum": 1, "description": "The column of prices."},
      "amount": {"type": ["string", "integer"], "minimum": 1, "description": "The column of amounts."}}},
  "price_scale": {"type": "number", "exclusiveMinimum": 0, "x-meaning": "decides",
    "description": "Multiplies the prices, such as by 1e-9 where they are written as whole billionths."},
  "bad_rows": {"enum": ["refuse", "drop", "widen"], "default": "refuse",
    "description": "What to do with a damaged or impossible row. With widen, a high and low are moved to enclose the open and close, and other faults are refused. Such rows are counted."},
  "period": {"type": "string",
    "description": "The length of a bar, like 5m, 1d or 1mo. Inferred from the whole file if absent."},
  "stamps": {"enum": ["start", "end"],
    "description":
      "Which end of a bar its timestamp marks. Default: start, or end for a name like close_time."},
  "session": {"type": ["string", "object"], "additionalProperties": false,
    "description": "The market's hours, so that a bar ends at the closing bell. A text names a calendar.",
    "properties": {
      "calendar": {"type": "string",
        "description": "In place of the hours: an exchange in the Python package exchange_calendars, like XNYS."},
      "open": {"type": "string",
        "description": "The opening time, such as 09:30. Daily bars then start there."},
      "close": {"type": "string",
        "description": "The closing time, such as 16:00. Required unless a calendar is named."},
      "break": {"type": "array", "minItems": 2, "maxItems": 2, "items": {"type": "string"},
        "description": "The start and the end of a break for lunch."},
      "timezone": {"type": "string", "description": "The market's zone, if not `timezone`."},
      "weekend": {"type": "array", "maxItems": 6,
        "items": {"enum": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]},
        "description": "The days of the week on which the market is closed. Default: none."},
      "holidays": {"type": ["string", "array"], "items": {"type": "string"},
        "description":
          "The dates on which the market is closed: a list, or a file with one on each line."},
      "half_days": {"type": ["string", "array"], "items": {"type": "string"},
        "description": "Dates with their close, like 2024-07-03 13:00, or their open and close: a list, or a file with one a line."}}},
  "adjust": {"type": "boolean", "x-meaning": "decides",
    "description": "Scale all four prices by the adjusted close. If absent they are kept, with a notice."},
  "duplicates": {"enum": ["refuse", "first", "last"], "default": "refuse",
    "description":
      "Which row to keep, in the file's order, when a timestamp repeats with other values."}
}})");

inline constexpr auto table_schema =
    kit::join_schema(R"({"type": "object", "properties": {)", reading_parameters, R"(
  "columns": {"type": "object", "additionalProperties": false,
    "description": "The file's name or number, from 1, for a column that is not found by itself.",
    "properties": {)",
                     time_and_symbol_columns, R"(}},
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
}})");

}  // namespace envrack::files
