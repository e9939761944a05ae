#include "sentiment.hpp"

#include <array>
#include <cmath>
#include <envrack/kit/precompute.hpp>
#include <utility>

#include "leak_notices.hpp"
#include "table_reader.hpp"

namespace envrack::market {
namespace {

enum : std::size_t { value, fresh, age_days, recent, mean, count, sum, reading_count };
using Readings = std::array<double, reading_count>;

/// One symbol's rows, taken in as time moves forward.
class ScoreHistory {
 public:
  ScoreHistory(std::optional<std::int64_t> half_life, std::optional<std::int64_t> max_age)
      : half_life_(half_life), max_age_(max_age) {}

  void add(const PickedRows& rows, const envrack_column& column) {
    for (std::size_t i = 0; i < rows.rows.size(); ++i) {
      const double score = rows.value(column, i);
      if (rows.present[i] == 0 || std::isnan(score)) continue;
      known_at_.push_back(rows.known_at[i]);
      scores_.push_back(score);
    }
  }

  Readings at(std::int64_t time) {
    for (; known_ < known_at_.size() && known_at_[known_] <= time; ++known_) {
      weight_ = 1 + (known_ == 0 ? 0 : weight_ * decay(known_at_[known_ - 1], known_at_[known_]));
      mean_ += (scores_[known_] - mean_) / weight_;
    }
    while (expired_ < known_ && trading::is_stale(known_at_[expired_], time, max_age_)) {
      ++expired_;
    }
    Readings readings{};
    if (expired_ == known_) return readings;
    const std::int64_t newest = known_at_[known_ - 1];
    readings[value] = scores_[known_ - 1];
    readings[fresh] = 1;
    readings[age_days] = elapsed(newest, time) / kit::day;
    readings[recent] = static_cast<double>(known_ - expired_);
    readings[mean] = mean_;
    readings[count] = weight_ * decay(newest, time);
    readings[sum] = mean_ * readings[count];
    return readings;
  }

 private:
  double decay(std::int64_t from, std::int64_t to) const {
    return half_life_ ? std::exp2(-elapsed(from, to) / static_cast<double>(*half_life_)) : 0;
  }

  std::optional<std::int64_t> half_life_;
  std::optional<std::int64_t> max_age_;
  kit::GrowingArray<std::int64_t> known_at_;
  kit::GrowingArray<double> scores_;
  std::size_t known_ = 0;
  std::size_t expired_ = 0;
  double weight_ = 0;  // Of all rows, when the newest became known.
  double mean_ = 0;
};

/// The readings at each bar, as far as they have been taken.
struct SentimentRows {
  TableReader::Progress done;
  std::vector<ScoreHistory> histories;  // By symbol.
  kit::GrowingArray<float> rows;
};

}  // namespace

SentimentFeature::SentimentFeature(Setup& setup) {
  const TableReader reader(setup, "table");
  const envrack_column& column = reader.numbers(setup.parameter("column").text(), "column");
  const auto half_life = kit::optional_duration(setup.parameter("half_life"));
  if (half_life == 0) throw Refusal("half_life", "it must be above zero; try 6h");

  const std::vector<std::string> known{"value", "fresh", "age_days", "recent",
                                       "mean",  "count", "sum"};
  std::vector<std::size_t> chosen = choose(setup.parameter("outputs"), known);
  if (chosen.empty()) chosen = {half_life ? mean : value, half_life ? count : fresh};
  std::vector<std::string> names;
  for (const std::size_t output : chosen) {
    names.push_back(known[output]);
    if (output >= mean && !half_life) {
      throw Refusal("half_life", "'" + known[output] + "' needs a half-life, such as 6h");
    }
    if (output == recent && !reader.max_age()) {
      throw Refusal("max_age",
                    "'recent' counts the rows no older than max_age; give one, such as 1d");
    }
  }
  declare(setup, kit::concat("Column '", column.name, "' of table '", reader.table().name(), "'"),
          reader.axis(), names, reader.find_column("close") == nullptr ? flags::level_free : 0);

  const std::size_t width = reader.symbol_count() * chosen.size();
  const auto take = [&](ScoreHistory& history, std::span<const std::int64_t> clock, float* row) {
    for (const std::int64_t time : clock) {
      const Readings readings = history.at(time);
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        row[i] = trading::to_observed(readings[chosen[i]], names[i], time);
      }
      row += width;
    }
  };
  const auto& taken =
      kit::precompute<SentimentRows>(setup, "readings", {}, [&](SentimentRows& so_far) {
        if (reader.has_late_rows(so_far.done)) return false;
        const auto clock = reader.clock().subspan(so_far.done.bars);
        const TableReader::NewRows added(reader, so_far.done);
        so_far.histories.resize(reader.symbol_count(), {half_life, reader.max_age()});
        for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
          so_far.histories[symbol].add(added.of(symbol), column);
        }
        so_far.rows.append(clock.size() * width, [&](float* rows) {
          for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
            take(so_far.histories[symbol], clock, rows + symbol * chosen.size());
          }
        });
        if (!reader.is_live()) so_far.histories = {};
        return true;
      });
  notice_leaks(setup, reader, taken.rows);
  observation_.set(taken.rows);
}

}  // namespace envrack::market
