#include "views.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <envrack/kit/time.hpp>
#include <sstream>
#include <vector>

namespace envrack::alpha {
namespace {

using kit::concat;
using Json = kit::JsonWriter;

/// By way of decimal text, since scaling by a power of ten rounds twice.
double rounded(double value, int decimals) {
  std::array<char, 400> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value,
                                  std::chars_format::fixed, decimals)
                        .ptr;
  std::from_chars(text.data(), end, value);
  return value == 0 ? 0 : value;
}

double r2(double value) { return rounded(value, 2); }
double r4(double value) { return rounded(value, 4); }
double percent_above(double value, double base) { return 100 * (value / base - 1); }

const char* leaning(bool up) { return up ? "bullish" : "bearish"; }
const char* trend_name(double trend) { return trend > 0 ? "up" : trend < 0 ? "down" : "flat"; }
const char* zone_name(double value, double low, double high) {
  return r4(value) < low ? "oversold" : r4(value) > high ? "overbought" : "neutral";
}
const char* rsi_status(double rsi) {
  if (r4(rsi) > 60) return r4(rsi) > 70 ? "overbought" : "near_overbought";
  if (r4(rsi) < 40) return r4(rsi) < 30 ? "oversold" : "near_oversold";
  return "neutral";
}

/// As if the episode's first close were 100, its mean volume 100, and its OBV 0.
StockDay rebased(StockDay day, const StockDay& first) {
  for (double* price :
       {&day.close, &day.sma_20, &day.sma_50, &day.sma_200, &day.ema_20, &day.ema_50, &day.macd,
        &day.macd_signal, &day.bb_upper, &day.bb_lower, &day.atr, &day.mean_atr, &day.vwap,
        &day.pivot, &day.r1, &day.r2, &day.s1, &day.s2}) {
    *price = *price / first.close * 100;
  }
  day.obv = first.mean_volume > 0 ? (day.obv - first.obv) / first.mean_volume * 100 : 0;
  return day;
}

void write_trend_groups(Json& json, const StockDay& day) {
  json.key("moving_averages").open('{');
  json.field("sma_20", r4(day.sma_20)).field("sma_50", r4(day.sma_50));
  json.field("sma_200", r4(day.sma_200));
  json.field("ema_20", r4(day.ema_20)).field("ema_50", r4(day.ema_50));
  json.field("price_to_sma200_pct", r2(percent_above(day.close, day.sma_200)));
  json.field("sma20_to_sma50_pct", r2(percent_above(day.sma_20, day.sma_50)));
  json.field("golden_cross", day.sma_cross > 0).field("death_cross", day.sma_cross < 0);
  json.field("signal", leaning(day.sma_20 > day.sma_50)).close('}');

  json.key("rsi").open('{').field("rsi_14", r4(day.rsi)).field("trend", trend_name(day.rsi_trend));
  json.field("status", rsi_status(day.rsi)).field("signal", zone_name(day.rsi, 30, 70)).close('}');

  json.key("macd").open('{').field("macd_line", r4(day.macd));
  json.field("signal_line", r4(day.macd_signal)).field("histogram", r4(day.macd - day.macd_signal));
  json.field("signal", leaning(day.macd > day.macd_signal));
  json.field("crossover",
             day.macd_cross == 0 ? "none" : concat(leaning(day.macd_cross > 0), "_cross"));
  json.close('}');
}

void write_range_groups(Json& json, const StockDay& day) {
  const bool squeeze = day.bandwidth < 0.1;
  json.key("bollinger_bands").open('{').field("upper", r4(day.bb_upper));
  json.field("middle", r4(day.sma_20)).field("lower", r4(day.bb_lower));
  json.field("percent_b", rounded(day.percent_b, 3)).field("bandwidth", r4(day.bandwidth));
  json.field("squeeze", squeeze).field("signal", squeeze ? "squeeze" : "expansion").close('}');

  json.key("volatility").open('{').field("atr_14", r4(day.atr));
  json.field("atr_20_avg", r4(day.mean_atr)).field("volatility_ratio", r2(day.atr_ratio));
  json.field("bb_squeeze", squeeze);
  json.field("regime", day.atr_ratio > 1.5 ? "high" : day.atr_ratio < 0.7 ? "low" : "normal");
  json.close('}');

  json.key("adx").open('{').field("adx", r4(day.adx));
  json.field("plus_di", r4(day.plus_di)).field("minus_di", r4(day.minus_di));
  json.field("trend_direction", leaning(r4(day.plus_di) > r4(day.minus_di)));
  json.field("trend_strength", r4(day.adx) > 25 ? "strong" : "weak").close('}');

  json.key("stochastic").open('{').field("k", r4(day.stoch_k)).field("d", r4(day.stoch_d));
  json.field("signal", zone_name(day.stoch_k, 20, 80)).close('}');
}

void write_volume_groups(Json& json, const StockDay& day) {
  json.key("volume").open('{').field("obv", rounded(day.obv, 0));
  json.field("obv_trend", trend_name(day.obv_trend)).field("volume_ratio", r2(day.volume_ratio));
  json.field("signal", day.volume_ratio > 1.5 ? "high_volume" : "normal").close('}');

  json.key("enhanced_volume").open('{').field("vwap", r2(r4(day.vwap)));
  json.field("price_vs_vwap_pct", r2(percent_above(day.close, day.vwap)));
  json.field("mfi", r2(r4(day.mfi))).field("mfi_status", zone_name(day.mfi, 20, 80));
  json.field("cmf", r4(day.cmf)).field("cmf_signal", leaning(r4(day.cmf) > 0));
  json.field("ad_line_trend", trend_name(day.ad_trend)).close('}');
}

void write_pivots(Json& json, const StockDay& day) {
  json.key("pivot_points").open('{').field("pivot", r2(day.pivot));
  json.field("r1", r2(day.r1)).field("r2", r2(day.r2));
  json.field("s1", r2(day.s1)).field("s2", r2(day.s2)).close('}');
}

std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(letter - 'a' + 'A');
  return text;
}

void write_task(Json& json, std::uint32_t term) {
  constexpr std::array difficulties{"easy", "medium", "hard"};
  const Task& task = tasks[term];
  json.open('{').field("id", task.id).field("term", task.term);
  json.field("difficulty", difficulties[term]).field("episode_steps", task.steps);
  json.field("step_spacing_days", task.spacing).field("label_threshold", task.threshold);
  json.field("drawdown_limit", task.drawdown_limit);
  json.field("grader_note", grader_notes[term]).close('}');
}

double parse_conviction(const std::string& word) {
  double value = -1;
  const char* end = word.data() + word.size();
  if (std::from_chars(word.data(), end, value).ptr == end && value >= 0 && value <= 1) return value;
  throw Refusal(concat("a conviction is '", word.substr(0, 100), "'; give a number from 0 to 1"));
}

/// An exact match wins over one in another case.
std::uint32_t find_name(const char* what, std::string_view text,
                        const std::vector<std::string>& names) {
  std::string_view word = text;
  word.remove_prefix(std::min(word.find_first_not_of(" \t\r\n"), word.size()));
  word = word.substr(0, word.find_last_not_of(" \t\r\n") + 1);
  auto found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) {
    found = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
      return kit::lower_case(name) == kit::lower_case(word);
    });
  }
  if (found == names.end()) throw Refusal(kit::unknown_name(what, text.substr(0, 100), names));
  return static_cast<std::uint32_t>(found - names.begin());
}

}  // namespace

Hidden::Hidden(const Value& list) {
  for (const std::string& name : list.texts()) {
    dates = dates || name == "dates";
    symbols = symbols || name == "symbols";
    prices = prices || name == "prices";
  }
}

Views::Views(const Setup& setup, const Universe& universe, std::uint32_t term)
    : universe_(&universe), hidden_(setup.parameter("hide")), term_(term) {
  if (!setup.constant("detail.relative_alpha.scale").exists()) return;
  reward_scale_ = setup.constant("detail.relative_alpha.scale").number();
  reward_clip_ = setup.constant("detail.relative_alpha.clip").number();
}

std::string Views::stock_name(const Episode& episode, std::uint32_t place) const {
  if (hidden_.symbols || place == no_stock) return stock_names[place];
  return universe_->symbols()[episode.stocks[place]];
}

std::string Views::sector_name(const Episode& episode) const {
  return hidden_.symbols ? "hidden" : universe_->sectors()[episode.sector].name;
}

std::uint32_t Views::parse_stock(const Episode& episode, std::string_view text) const {
  std::vector<std::string> names;
  for (std::uint32_t i = 0; i <= no_stock; ++i) names.push_back(stock_name(episode, i));
  return find_name("stock", text, names);
}

std::uint32_t Views::parse_direction(std::string_view text) {
  return find_name("direction", text, {direction_names.begin(), direction_names.end()});
}

void Views::write_symbols(Json& json, const char* key, const Episode& episode) const {
  json.key(key).open('[');
  for (std::uint32_t i = 0; i < stocks_shown; ++i) json.value(stock_name(episode, i));
  json.close(']');
}

void Views::write_stock(Json& json, const Episode& episode, std::uint32_t place) const {
  const StockDay& first = universe_->day(episode.stocks[place], episode.first_row);
  const StockDay& real = universe_->day(episode.stocks[place], episode.row);
  const StockDay day = hidden_.prices ? rebased(real, first) : real;
  const std::string name = stock_name(episode, place);
  json.key(name).open('{').field("symbol", name).field("current_price", r2(day.close));
  json.field("rsi_14", r2(r4(day.rsi))).field("rsi_trend", trend_name(day.rsi_trend));
  json.field("price_momentum_pct", rounded(percent_above(real.close, first.close), 3));
  json.key("indicators").open('{');
  write_trend_groups(json, day);
  write_range_groups(json, day);
  write_volume_groups(json, day);
  write_pivots(json, day);
  json.close('}').close('}');
}

void Views::write_history(Json& json, const Episode& episode) const {
  json.key("signal_history").open('[');
  for (std::size_t i = 0; i < episode.played; ++i) {
    const Step& step = episode.steps[i];
    json.open('{').field("step", i + 1).field("picked_stock", stock_name(episode, step.pick));
    json.field("direction", direction_names[step.direction]).field("conviction", step.conviction);
    json.field("ground_truth", truth_names[step.truth]).key("correct");
    step.active() ? json.value(step.correct()) : json.value(nullptr);
    const double reward = step.alpha * step.bet() * reward_scale_ - step.cost;
    json.field("alpha_pct", rounded(100 * step.alpha, 3));
    json.field("reward", r4(std::clamp(reward, -reward_clip_, reward_clip_)));
    json.key("rsi_snapshot").open('{');
    for (std::uint32_t place = 0; place < stocks_shown; ++place) {
      const double rsi = universe_->day(episode.stocks[place], step.row).rsi;
      json.field(stock_name(episode, place), rounded(r2(r4(rsi)), 1));
    }
    json.close('}').close('}');
  }
  json.close(']');
}

void Views::write_macro(Json& json, const Episode& episode) const {
  if (episode.term != long_term) {
    json.field("macro", nullptr);
    return;
  }
  const double change = universe_->index_return(episode.row);
  const bool known = !std::isnan(change);
  const int trend = index_trend(change);
  json.key("macro").open('{').field("nifty_return_20d", known ? r2(100 * change) : 0);
  json.field("nifty_trend", known ? truth_names[trend > 0   ? rose
                                                : trend < 0 ? fell
                                                            : neutral]
                                  : "Unknown");
  json.field("market_regime", !known ? "Unknown" : index_trending(change) ? "trending" : "ranging");
  json.close('}');
}

std::string Views::observation(const Episode& episode) const {
  Json json;
  json.open('{').field("step", episode.played + (episode.done() ? 0 : 1));
  json.field("max_steps", episode.task().steps).field("term", upper_case(episode.task().term));
  json.field("sector", sector_name(episode));
  write_symbols(json, "available_stocks", episode);
  json.key("stocks").open('{');
  for (std::uint32_t place = 0; place < stocks_shown; ++place) write_stock(json, episode, place);
  json.close('}');
  write_history(json, episode);
  write_macro(json, episode);
  json.field("current_holding", stock_name(episode, episode.holding));
  json.field("capital", rounded(episode.capital, 6)).field("drawdown", r4(episode.drawdown()));
  return json.close('}').text();
}

void Views::write_last_step(Json& json, const Episode& episode) const {
  const Step& step = episode.steps[episode.played - 1];
  json.field("chosen_stock", stock_name(episode, step.pick));
  json.field("direction", direction_names[step.direction]);
  json.field("ground_truth", truth_names[step.truth]).field("correct", step.correct());
  json.field("conviction", step.conviction).field("tx_cost", rounded(step.cost, 6));
  json.field("alpha_pct", rounded(100 * step.alpha, 3));
  json.field("chosen_return_pct", r4(100 * episode.chosen_return));
  json.field("sector_avg_pct", r4(100 * episode.mean_return));
}

std::string Views::info(const Episode& episode) const {
  const Task& task = episode.task();
  Json json;
  json.open('{').field("step", episode.played).field("max_steps", task.steps);
  json.field("term", task.term).field("task_id", task.id).field("sector", sector_name(episode));
  write_symbols(json, "symbols", episode);
  if (!hidden_.dates) {
    json.field("time", kit::format_time(universe_->bars().known_at()[episode.row]));
  }
  if (episode.played > 0) write_last_step(json, episode);
  json.field("current_holding", stock_name(episode, episode.holding));
  json.field("virtual_capital", rounded(episode.capital, 6));
  json.field("drawdown", r4(episode.drawdown())).field("drawdown_limit", task.drawdown_limit);
  json.field("early_stop", episode.stopped != 0).field("done", episode.done());
  json.field("score", r4(episode.score()));
  json.field("total_alpha_pct", rounded(100 * episode.total_alpha, 3));
  write_task(json.key("task"), episode.term);
  json.key("episode_results").open('[');
  for (std::size_t i = 0; i < episode.played; ++i) {
    const Step& step = episode.steps[i];
    json.open('{').field("predicted", direction_names[step.direction]);
    json.field("ground_truth", truth_names[step.truth]);
    json.field("conviction", step.conviction).close('}');
  }
  return json.close(']').close('}').text();
}

std::string Views::grade(std::string_view submission) {
  std::istringstream text(kit::lower_case(submission));
  std::vector<std::string> words;
  for (std::string word; std::getline(text, word, ',');) words.push_back(word);
  std::uint32_t term = 0;
  while (term < tasks.size() && !words.empty() && words[0] != tasks[term].term) ++term;
  if (term == tasks.size() || words.size() % 3 != 1) {
    throw Refusal("give a task and three words a step, as in grade:long,Bullish,Bearish,0.7");
  }

  Grader grader{};
  std::uint32_t steps = 0;
  std::uint32_t correct = 0;
  for (std::size_t at = 1; at < words.size(); at += 3, ++steps) {
    const double conviction = parse_conviction(words[at + 2]);
    if (words[at] == "none") continue;
    std::uint32_t truth = rose;
    while (truth < no_truth && words[at + 1] != kit::lower_case(truth_names[truth])) ++truth;
    const bool is_correct = words[at] == words[at + 1];
    grader.add(term, truth, is_correct, conviction);
    correct += is_correct ? 1 : 0;
  }
  Json json;
  json.open('{').field("score", rounded(grader.grade(term, steps), 4)).field("steps", steps);
  json.field("active", static_cast<std::uint32_t>(grader.picks)).field("correct", correct);
  return json.close('}').text();
}

std::string Views::catalogue() const {
  Json json;
  json.open('{').key("tasks").open('[');
  for (std::uint32_t term = 0; term < tasks.size(); ++term) write_task(json, term);
  json.close(']').field("default", tasks[term_].term).field("transaction_cost", switch_rate);
  json.key("sectors").open('[');
  for (const Sector& sector : universe_->sectors()) {
    if (!hidden_.symbols) json.value(sector.name);
  }
  return json.close(']').close('}').text();
}

}  // namespace envrack::alpha
