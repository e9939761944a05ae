// Env `trading`: the clock of a market. It moves each lane through the bars and ends its episodes.
#include <envrack/ext/persist.h>
#include <envrack/trading/contract.h>

#include <algorithm>
#include <envrack/envrack.hpp>
#include <envrack/kit/growing_array.hpp>
#include <envrack/kit/time.hpp>
#include <envrack/kit/vectors.hpp>
#include <envrack/trading/episode_span.hpp>
#include <envrack/trading/per_symbol.hpp>
#include <optional>

#include "episode_bounds.hpp"
#include "execution_bars.hpp"
#include "read_rows.hpp"

namespace envrack::trading {
namespace {

constexpr const char* schema = R"({
  "type": "object", "x-meaning-constants": ["trading.leverage", "trading.sales_go_short"],
  "properties": {
    "bars": {"type": "string", "default": "bars", "description": "The table of bars to trade on."},
    "symbols": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": true,
      "x-meaning": "shown",
      "description": "The symbols to trade, in the order of the asset axis. Default: all in the table."},
    "execute_on": {"type": "string", "x-meaning": "shown",
      "description":
        "Decide on bars resampled to this length, such as 4h. Default: the table's period."},
    "timezone": {"type": "string", "default": "UTC",
      "description": "The zone in which days begin, for execute_on, the features, day orders and the limits gate: an IANA name, or an offset such as -05:00."},
    "bins": {"enum": ["midnight", "session"], "default": "midnight",
      "description": "Where joined bars are counted from, for execute_on and the features: midnight in timezone, or the open of the bars' session."},
    "episode": {"type": "object", "default": {}, "additionalProperties": false, "x-meaning": "none",
      "description": "Where episodes start and end.",
      "properties": {
        "start": {"x-harmless": true, "type": ["string", "array"], "items": {"type": "string"}, "minItems": 1,
          "description": "The bar that a reset stands on: first, latest, random, a time, or a list of times that episodes take in turn. Default: first, or latest on live data."},
        "steps": {"x-harmless": true, "type": "integer", "minimum": 1,
          "description": "The most bars that an episode advances. Default: until the data end."},
        "from": {"type": "string", "description": "No episode starts before this time."},
        "to": {"type": "string", "description": "No episode uses a bar that ends after this time."},
        "one_step": {"type": "boolean", "default": false, "x-meaning": "doubtful",
          "description": "An episode is one decision, which runs until its position is closed."}
      }},
    "bankrupt_below": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.1,
      "x-harmless": true, "x-meaning": "none",
      "description":
        "The episode ends when equity falls below this fraction of the starting equity."}
  }
})";

/// An account with this share of its first equity left is empty but for rounding.
constexpr double dust = 1e-9;

using Closes = kit::GrowingArray<Close>;

/// Of an account that `persist` keeps from one episode to the next.
struct LastingAccount {
  double first_equity;
  std::int64_t ruined;
};

void publish_bound(Setup& setup, const char* name, const Value& bound) {
  if (bound.exists()) setup.publish_constant(name, kit::format_time(bound.time()));
}

class Trading {
 public:
  static constexpr About about{
      .kind = Kind::env,
      .name = "trading",
      .summary = "Steps through the bars of one or many assets, for an action and an exchange.",
      .schema = schema};

  explicit Trading(Setup& setup)
      : bars_(publish_execution_bars(setup)),
        assets_(bars_.column("close").width),
        closes_(bars_.values("close").data()),
        ruin_share_(std::max(setup.parameter("bankrupt_below").number(), dust)) {
    setup.publish_constant(ENVRACK_DEFAULT_REWARD, "pnl");
    setup.publish_constant(ENVRACK_TRADING_RUIN_SHARE, ruin_share_);
    if (bars_.open() || setup.constant(ENVRACK_TRADING_LIVE).exists())
      setup.publish_constant(ENVRACK_PERSIST_FINDS_ROW, 1);
    publish_bound(setup, ENVRACK_TRADING_EPISODES_FROM, setup.parameter("episode.from"));
    publish_bound(setup, ENVRACK_TRADING_EPISODES_TO, setup.parameter("episode.to"));
    const std::vector<std::string> symbols = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
    time_ = setup.declare<Time>({"time", "The end of the newest closed bar", flags::info});
    bar_ =
        setup.declare<std::int64_t>({"bar", "The newest closed bar's row in the execution bars"});
    price_ = setup.declare<double>(
        with_symbol_axis({"price", "The close of the newest closed bar", flags::info}, symbols));
    const envrack_column* traded = bars_.find_column("traded");
    if (traded != nullptr && traded->type == ENVRACK_FLAG && traded->width == assets_) {
      traded_rows_ = static_cast<const Flag*>(traded->values);
      traded_ = setup.declare<Flag>(with_symbol_axis(
          {"traded", "Whether the symbol has a bar: 0 if halted or unlisted", flags::info},
          symbols));
    }
    if (assets_ == 1 && !traded_) {
      single_closes_ = precompute<Closes>(setup, "closes", [&](Closes& all) {
        const std::size_t first = all.size();
        all.append(bars_.rows() - first, [&](Close* added) {
          for (std::size_t row = first; row < bars_.rows(); ++row) {
            added[row - first] = {bars_.known_at()[row], closes_[row]};
          }
        });
        return true;
      });
    }
    start_time_ = setup.declare<Time>({"start_time",
                                       "If set, the next episodes start on the first bar from then",
                                       flags::setting});
    final_bar_ = setup.state<std::int64_t>("final_bar");
    ruined_ = setup.declare<Flag>({"ruined", "Equity fell too low", flags::terminates});
    if (setup.constant(ENVRACK_PERSIST_ON).exists()) {
      lasting_ = setup.declare<LastingAccount>(
          {.name = "lasting", .flags = flags::kept | flags::private_});
    }
    out_of_steps_ = setup.declare<Flag>({"out_of_steps", "No steps are left", flags::truncates});
    out_of_data_ = setup.declare<Flag>({"out_of_data", "No bars are left", flags::truncates});
    if (setup.parameter("episode.one_step").boolean()) {
      setup.publish_constant(ENVRACK_TRADING_ONE_STEP, 1);
      exited_ =
          setup.declare<Flag>({"exited", "The decision has run its course", flags::terminates});
      running_ =
          setup.declare<Flag>({.name = "running", .flags = flags::pending | flags::private_});
      setup.allow_passes(bars_.open() ? SIZE_MAX : bars_.rows());
    }
  }

  void ready(Setup& setup) {
    if (setup.find_signal("equity") == nullptr) {
      throw Refusal(R"(trading needs an exchange; add "exchange": {"type": "simulated"})");
    }
    if (setup.find_signal("order_count") == nullptr) {
      throw Refusal(
          R"(trading needs an action that sends orders; add "action": {"type": "levels"})");
    }
    equity_ = setup.input<double>("equity");
    initial_equity_ = setup.initial<double>("equity");
    if (exited_) {
      position_ = setup.input<double>("position", assets_);
      open_orders_ = setup.input<std::int64_t>("open_orders");
    }
    const Value capital = setup.constant(ENVRACK_TRADING_CAPITAL);
    if (capital.exists()) capital_ = capital.number();
    episodes_.emplace(setup, bars_);
  }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      if (lasting_ && lanes[lasting_][lane].ruined != 0) {
        throw Refusal(
            lane, kit::concat("this paper account is ruined: its equity fell below ", ruin_share_,
                              " of its first cash; give another persist.path to start afresh"));
      }
      const std::int64_t row = episodes().start(lanes, lane, lanes[start_time_][lane]);
      lanes[bar_][lane] = row;
      lanes[final_bar_][lane] = row + std::min(episodes().steps(), EpisodeBounds::unlimited - row);
    }
    show(lanes);
  }

  void advance(const Lanes& lanes) const {
    std::int64_t* bar = lanes[bar_];
    std::int64_t furthest = 0;
    lanes.vectorised([bar, from = lanes.first(), to = lanes.first() + lanes.size(), &furthest] {
      std::int64_t most = 0;
      for (std::size_t lane = from; lane < to; ++lane) most = std::max(most, ++bar[lane]);
      furthest = most;
    });
    if (furthest >= static_cast<std::int64_t>(bars_.rows())) {
      for (const std::size_t lane : lanes) --bar[lane];
      throw Refusal("there is no further bar to step to; reset first");
    }
    show(lanes);
  }

  void step(const Lanes& lanes) const {
    const std::int64_t* bar = lanes[bar_];
    const std::int64_t* final_bar = lanes[final_bar_];
    const double* equity = lanes[equity_];
    const double* initial = lanes[initial_equity_];
    Flag* ruined = lanes[ruined_];
    Flag* out_of_steps = lanes[out_of_steps_];
    Flag* out_of_data = lanes[out_of_data_];
    lanes.for_each([=, share = ruin_share_, last = episodes().last_row()](std::size_t lane) {
      ruined[lane] = equity[lane] < share * initial[lane];
      out_of_steps[lane] = bar[lane] >= final_bar[lane];
      out_of_data[lane] = bar[lane] >= last;
    });
    if (capital_ > 0) {
      for (const std::size_t lane : lanes) ruined[lane] = equity[lane] < ruin_share_ * capital_;
    }
    if (lasting_) judge_lasting_account(lanes);
    if (!exited_) return;
    for (const std::size_t lane : lanes) {
      const double* position = lanes[position_] + lane * assets_;
      const bool open = lanes[open_orders_][lane] > 0 ||
                        std::any_of(position, position + assets_, [](double q) { return q != 0; });
      const bool goes_on = open && out_of_steps[lane] == 0 && out_of_data[lane] == 0 &&
                           equity[lane] > dust * initial[lane];
      lanes[exited_][lane] = !open;
      lanes[running_][lane] = goes_on;
      if (goes_on) ruined[lane] = 0;  // The decision is judged by how it ends.
      if (!open || ruined[lane] != 0) out_of_steps[lane] = out_of_data[lane] = 0;
    }
  }

  /// On live data, only the bar that comes next shows that the last one was the last before `to`.
  void idle(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      find_row(lanes, lane);
      const bool decided = exited_ && (lanes[exited_][lane] != 0 || lanes[ruined_][lane] != 0);
      if (!decided && lanes[bar_][lane] >= episodes().last_row()) lanes[out_of_data_][lane] = 1;
    }
  }

 private:
  const EpisodeBounds& episodes() const { return *episodes_; }  // NOLINT: `ready` has made it.

  /// As at a real venue, ruin is measured from the first equity, and is final.
  void judge_lasting_account(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      LastingAccount& account = lanes[lasting_][lane];
      if (account.first_equity == 0) account.first_equity = lanes[initial_equity_][lane];
      if (lanes[equity_][lane] < ruin_share_ * account.first_equity) account.ruined = 1;
      lanes[ruined_][lane] = account.ruined != 0;
    }
  }

  /// After a restart, a live source's history may begin at a later bar.
  void find_row(const Lanes& lanes, std::size_t lane) const {
    const std::int64_t time = lanes[time_][lane];
    std::int64_t& bar = lanes[bar_][lane];
    const auto ends_then = [&](std::int64_t row) {
      return row >= 0 && row < std::ssize(bars_.known_at()) &&
             bars_.known_at()[static_cast<std::size_t>(row)] == time;
    };
    if (ends_then(bar)) return;
    const std::int64_t row = static_cast<std::int64_t>(bars_.rows_known_by(time)) - 1;
    if (!ends_then(row)) {
      throw Refusal(lane, "no bar ends at " + kit::format_time(time) + "; give a longer history");
    }
    std::int64_t& final_bar = lanes[final_bar_][lane];
    if (final_bar != EpisodeBounds::unlimited)
      final_bar = kit::saturating_add(final_bar, row - bar);
    bar = row;
  }

  void show(const Lanes& lanes) const {
    const std::size_t first = lanes.first();
    const std::int64_t* rows = lanes[bar_] + first;
    std::int64_t* time = lanes[time_] + first;
    double* price = lanes[price_] + first * assets_;
    kit::run_at_width(lanes.raw().vectors, [&](auto vector_bytes) {
      if (traded_) {
        read_rows<vector_bytes>(bars_.known_at().data(), 1, rows, lanes.size(), time);
        read_rows<vector_bytes>(closes_, assets_, rows, lanes.size(), price);
        read_rows<vector_bytes>(traded_rows_, assets_, rows, lanes.size(),
                                lanes[traded_] + first * assets_);
      } else {
        read_closes<vector_bytes>(single_closes_.data(), rows, lanes.size(), time, price);
      }
    });
  }

  Table bars_;
  std::size_t assets_;
  const double* closes_;
  Closes single_closes_;  // For one asset that is never halted.
  const Flag* traded_rows_ = nullptr;
  double ruin_share_;
  double capital_ = 0;  // Of a real account, which a reset does not refill.
  std::optional<EpisodeBounds> episodes_;

  Input<double> equity_, initial_equity_, position_;
  Input<std::int64_t> open_orders_;
  Output<Time> time_, start_time_;
  Output<std::int64_t> bar_, final_bar_;
  Output<double> price_;
  Output<LastingAccount> lasting_;
  Output<Flag> traded_, ruined_, out_of_steps_, out_of_data_, exited_, running_;
};

}  // namespace
}  // namespace envrack::trading

ENVRACK_PLUGIN(envrack::trading::Trading)
