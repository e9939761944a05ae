// Env `relative_alpha`: of three stocks of a sector, pick the one that will part from the others.
#include <algorithm>
#include <array>
#include <envrack/envrack.hpp>
#include <envrack/kit/vectors.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "episode_picker.hpp"
#include "game.hpp"
#include "tensors.hpp"
#include "universe.hpp"
#include "views.hpp"

namespace envrack::alpha {
namespace {

constexpr const char* schema = R"({
  "type": "object",
  "properties": {
    "bars": {"type": "string", "default": "bars",
      "description": "The table of daily bars, with a symbol for each stock."},
    "task": {"enum": ["short", "medium", "long"], "default": "medium",
      "description": "The horizon: 5, 10 or 15 steps of 1, 5 or 20 trading days."},
    "sectors": {"type": "object", "minProperties": 1, "x-meaning": "doubtful",
      "additionalProperties": {"type": "array", "items": {"type": "string"}, "minItems": 3, "uniqueItems": true},
      "description": "Each sector's name and symbols. Default: one sector has every symbol but the index."},
    "index": {"type": "string", "description": "The symbol that gives the long task its macro context."},
    "episode": {"type": "object", "default": {}, "additionalProperties": false, "x-meaning": "none",
      "description": "Which episodes are played.",
      "properties": {
        "stocks": {"type": ["string", "array"], "default": "random", "items": {"type": "string"},
          "minItems": 3, "maxItems": 3, "uniqueItems": true,
          "description": "The stocks on offer: random, or three symbols of one sector."},
        "start": {"type": "string", "default": "random",
          "description": "The day of the first decision: random, or the first trading day from a date."},
        "from": {"type": "string", "description": "No episode starts before this time."},
        "to": {"type": "string", "description": "No return uses a bar that ends after this time."}
      }},
    "vwap_length": {"type": "integer", "minimum": 1, "maximum": 200, "default": 20,
      "description": "The bars over which the VWAP is taken."},
    "hide": {"type": "array", "items": {"enum": ["dates", "symbols", "prices"]}, "uniqueItems": true,
      "default": [], "x-harmless": true,
      "description": "What to keep out of the JSON views and of info, since a model might remember it."}
  }
})";

std::vector<std::string> term_names(std::vector<std::string> names = {}) {
  for (const Task& task : tasks) names.emplace_back(task.term);
  return names;
}

Output<std::int64_t> declare_choice(Setup& setup, const char* name, const char* description,
                                    std::uint32_t role,
                                    const std::vector<std::string>& categories) {
  return setup.declare<std::int64_t>(
      {.name = name, .description = description, .flags = role, .categories = categories});
}

/// The public face of an Episode.
struct Signals {
  Output<std::int64_t> bar, task, sector, symbols, holding, ground_truth;
  Output<Time> time;
  Output<double> alpha, bet, switch_cost, capital, drawdown, total_alpha, score;
  Output<Flag> correct, finished, early_stop;

  Signals(Setup& setup, const Universe& universe, const std::vector<std::string>& sectors) {
    const Hidden hidden(setup.parameter("hide"));
    const std::uint32_t if_named = hidden.symbols ? 0 : flags::info;
    const auto number = [&](const char* name, const char* description, std::uint32_t role = 0) {
      return setup.declare<double>({name, description, flags::info | role});
    };
    time = setup.declare<Time>(
        {"time", "The end of the newest bar in use", hidden.dates ? 0 : flags::info});
    bar = setup.declare<std::int64_t>({"bar", "The newest bar's row in the execution bars"});
    task = declare_choice(setup, "task", "This episode's task", flags::info, term_names());
    sector = declare_choice(setup, "sector", "This episode's sector", if_named, sectors);
    symbols = setup.declare<std::int64_t>({.name = "symbols",
                                           .description = "This episode's stocks",
                                           .flags = if_named,
                                           .shape = {stocks_shown},
                                           .categories = universe.symbols()});
    holding = declare_choice(setup, "holding", "The last stock picked", flags::info,
                             list_of(stock_names));
    ground_truth = declare_choice(setup, "ground_truth", "Where the pick's own price went",
                                  flags::info, list_of(truth_names));
    correct = setup.declare<Flag>({"correct", "The direction was the ground truth", flags::info});
    alpha = number("alpha", "The pick's return less the mean of the three; 0 on a pass");
    bet = number("bet", "The conviction, negative if Bearish; 0 on a pass");
    switch_cost = number("switch_cost", "What changing the holding cost in this step");
    capital = number("capital", "1, plus alpha x bet and less the switch costs", flags::result);
    drawdown = number("drawdown", "The share of its peak that the capital has lost");
    total_alpha = number("total_alpha", "The sum of alpha x bet", flags::result);
    score = number("score", "The task's grade of the steps so far", flags::result);
    finished = setup.declare<Flag>({"finished", "The last step is played", flags::terminates});
    early_stop =
        setup.declare<Flag>({"early_stop", "The drawdown passed its limit", flags::terminates});
  }

  void show(const Lanes& lanes, std::size_t lane, const Episode& episode,
            const Universe& universe) const {
    constexpr Step none{0, no_stock, no_direction, no_truth, 0, 0, 0};
    const Step& last = episode.played > 0 ? episode.steps[episode.played - 1] : none;
    lanes[time][lane] = universe.bars().known_at()[episode.row];
    lanes[bar][lane] = episode.row;
    lanes[holding][lane] = episode.holding;
    lanes[ground_truth][lane] = last.truth;
    lanes[correct][lane] = last.correct() ? 1 : 0;
    lanes[alpha][lane] = last.alpha;
    lanes[bet][lane] = last.bet();
    lanes[switch_cost][lane] = last.cost;
    lanes[capital][lane] = episode.capital;
    lanes[drawdown][lane] = episode.drawdown();
    lanes[total_alpha][lane] = episode.total_alpha;
    lanes[score][lane] = episode.score();
    lanes[finished][lane] = episode.played == episode.task().steps ? 1 : 0;
    lanes[early_stop][lane] = episode.stopped != 0 ? 1 : 0;
  }
};

class RelativeAlpha {
 public:
  static constexpr About about{
      .kind = Kind::env,
      .name = "relative_alpha",
      .summary = "Pick one of three stocks and a direction, and earn its return over their mean.",
      .schema = schema};
  static constexpr std::array views{"json", "info", "tasks", "grade:"};

  explicit RelativeAlpha(Setup& setup)
      : universe_(setup), signals_(setup, universe_, sector_names()), tensors_(setup, universe_) {
    setup.publish_constant(ENVRACK_DEFAULT_REWARD, "relative_alpha");
    while (setup.parameter("task").text() != tasks[term_].term) ++term_;
    stock_ = declare_choice(setup, "stock",
                            "One of the three by its place or its symbol, or NONE to pass",
                            flags::action, list_of(stock_names));
    direction_ = declare_choice(setup, "direction", "Where it will go; NONE passes", flags::action,
                                list_of(direction_names));
    conviction_ =
        setup.declare<double>({"conviction", "The size of the bet", flags::action, {}, 0, 1});
    next_task_ = declare_choice(setup, "next_task", "The task of the next episodes", flags::setting,
                                term_names({"default"}));
    if (!Hidden(setup.parameter("hide")).symbols) {
      next_sector_ = declare_choice(setup, "next_sector", "The sector of the next episodes",
                                    flags::setting, sector_names({"(any)"}));
    }
    if (!Hidden(setup.parameter("hide")).dates) {
      start_time_ = setup.declare<Time>(
          {"start_time", "If set, the next episodes start on the first day from then",
           flags::setting});
    }
    episode_ = setup.state<Episode>("episode");
    if (term_ == long_term && !setup.parameter("index").exists()) {
      setup.notice("there is no `index`, so the long task's macro context is Unknown");
    }
  }

  void ready(Setup& setup) {
    episodes_ = std::make_unique<EpisodePicker>(setup, universe_, term_);
    views_ = std::make_unique<Views>(setup, universe_, term_);
  }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      const ResetRequest request = request_of(lanes, lane);
      Random random = lanes.random(lane);
      const auto start = episodes_->draw(request, random);
      if (!start) throw Refusal(lane, episodes_->why_none(request));
      Episode& episode = lanes[episode_][lane];
      episode.term = request.term;
      episode.sector = start->sector;
      episode.stocks = start->stocks;
      episode.first_row = start->row;
      move_to(episode, start->row);
      for (std::size_t i = 0; i < stocks_shown; ++i) {
        episode.first_closes[i] = universe_.close(episode.days[i]);
      }
      episode.holding = no_stock;
      episode.capital = episode.peak = 1;
      lanes[signals_.task][lane] = episode.term;
      lanes[signals_.sector][lane] = episode.sector;
      std::copy_n(start->stocks.begin(), stocks_shown,
                  lanes[signals_.symbols] + lane * stocks_shown);
      signals_.show(lanes, lane, episode, universe_);
    }
  }

  void step(const Lanes& lanes) const {
    // A short loop lets the CPU wait for many lanes' memory at once.
    for (const std::size_t lane : lanes) {
      const Episode& episode = lanes[episode_][lane];
      kit::prefetch(&episode.capital);
      kit::prefetch(&episode.grader);
      kit::prefetch(episode.steps.data() + episode.played);
    }
    for (const std::size_t lane : lanes) {
      Episode& episode = lanes[episode_][lane];
      if (episode.done()) throw Refusal(lane, "the episode is over; reset first");
      play(episode, static_cast<std::uint32_t>(lanes[stock_][lane]),
           static_cast<std::uint32_t>(lanes[direction_][lane]), lanes[conviction_][lane]);
      signals_.show(lanes, lane, episode, universe_);
    }
  }

  void observe(const Lanes& lanes) const { tensors_.write(lanes, universe_, lanes[episode_]); }

  std::string view(const Lanes& lanes, std::string_view format) const {
    const Episode& episode = lanes[episode_][lanes.first()];
    if (format.starts_with("grade:")) return Views::grade(format.substr(format.find(':') + 1));
    if (format == "tasks") return views_->catalogue();
    return format == "info" ? views_->info(episode) : views_->observation(episode);
  }

  double parse_action(const Lanes& lanes, envrack_handle action, std::string_view text) const {
    if (action == stock_.handle) return views_->parse_stock(lanes[episode_][lanes.first()], text);
    if (action == direction_.handle) return Views::parse_direction(text);
    throw Refusal(
        kit::concat("conviction is '", text.substr(0, 100), "'; give a number from 0 to 1"));
  }

 private:
  std::vector<std::string> sector_names(std::vector<std::string> names = {}) const {
    for (const Sector& sector : universe_.sectors()) names.push_back(sector.name);
    return names;
  }

  ResetRequest request_of(const Lanes& lanes, std::size_t lane) const {
    const auto task = static_cast<std::uint32_t>(lanes[next_task_][lane]);
    ResetRequest request{task == 0 ? term_ : task - 1};
    if (next_sector_ && lanes[next_sector_][lane] != 0) {
      request.sector = static_cast<std::uint32_t>(lanes[next_sector_][lane] - 1);
    }
    if (start_time_ && lanes[start_time_][lane] != 0) request.time = lanes[start_time_][lane];
    return request;
  }

  void move_to(Episode& episode, std::size_t row) const {
    episode.row = static_cast<std::uint32_t>(row);
    for (std::size_t i = 0; i < stocks_shown; ++i) {
      episode.days[i] = universe_.day_number(episode.stocks[i], row);
    }
  }

  void play(Episode& episode, std::uint32_t pick, std::uint32_t direction,
            double conviction) const {
    const Task& task = episode.task();
    // A stock's own bars reach no further than the days that all three share.
    std::array<double, stocks_shown> returns{};
    for (std::size_t i = 0; i < stocks_shown; ++i) {
      const double before = universe_.close(episode.days[i]);
      const double after = universe_.close(episode.days[i] + task.spacing);
      returns[i] = (after - before) / before;
    }
    Step& step = episode.steps[episode.played++];
    step = {episode.row, no_stock, no_direction, no_truth, conviction, 0, 0};
    move_to(episode, episodes_->later(episode.stocks, episode.row, task.spacing));
    episode.mean_return = (returns[0] + returns[1] + returns[2]) / 3;
    episode.chosen_return = 0;
    if (pick == no_stock || direction == no_direction) return;

    const double own = episode.chosen_return = returns[pick];
    step.pick = pick;
    step.direction = direction;
    step.truth = own > task.threshold ? rose : own < -task.threshold ? fell : neutral;
    step.alpha = own - episode.mean_return;
    if (episode.holding != no_stock && episode.holding != pick) {
      step.cost = switch_rate * episode.capital;
    }
    episode.holding = pick;
    episode.grader.add(episode.term, step.truth, step.correct(), conviction);
    episode.total_alpha += step.alpha * step.bet();
    episode.capital = std::max(0.0, episode.capital + step.alpha * step.bet() - step.cost);
    episode.peak = std::max(episode.peak, episode.capital);
    episode.stopped = episode.drawdown() > task.drawdown_limit ? 1 : 0;
  }

  Universe universe_;
  Signals signals_;
  Tensors tensors_;
  std::uint32_t term_ = 0;
  std::unique_ptr<const EpisodePicker> episodes_;
  std::unique_ptr<const Views> views_;

  Output<std::int64_t> stock_, direction_, next_task_, next_sector_;
  Output<double> conviction_;
  Output<Time> start_time_;
  Output<Episode> episode_;
};

}  // namespace
}  // namespace envrack::alpha

ENVRACK_PLUGIN(envrack::alpha::RelativeAlpha)
