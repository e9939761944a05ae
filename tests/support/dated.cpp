// An env that walks ten rows of a table, and may ignore the range that it declares.
#include <envrack/envrack.hpp>

using namespace envrack;

class Dated {
 public:
  static constexpr About about{
      .kind = Kind::env, .name = "dated", .summary = "For a test", .schema = R"({"properties": {
    "clock": {"type": "boolean", "default": true},
    "ignores": {"enum": ["nothing", "from", "to"], "default": "nothing"},
    "episode": {"type": "object",
                "properties": {"from": {"type": "string"}, "to": {"type": "string"}}}}})"};

  explicit Dated(Setup& setup) {
    const Table table = setup.table("bars");
    times_ = table.known_at();
    end_ = times_.size();
    const std::string ignores = setup.parameter("ignores").text();
    if (const Value from = setup.parameter("episode.from"); from.exists() && ignores != "from")
      first_ = table.rows_known_by(from.time() - 1);
    if (const Value to = setup.parameter("episode.to"); to.exists() && ignores != "to")
      end_ = table.rows_known_by(to.time());
    if (end_ <= first_ + steps) throw Refusal("episode", "the range has too few rows");
    setup.declare<double>({.name = "action", .flags = flags::action, .low = -1, .high = 1});
    row_ = setup.declare<double>({.name = "row", .flags = flags::observed});
    done_ = setup.declare<Flag>({.name = "done", .flags = flags::truncates});
    if (setup.parameter("clock").boolean()) time_ = setup.declare<Time>({.name = "time"});
  }

  void reset(const Lanes& lanes) const {
    for (const std::size_t i : lanes)
      go(lanes, i, first_ + lanes.random(i).below(end_ - first_ - steps));
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      go(lanes, i, static_cast<std::size_t>(lanes[row_][i]) + 1);
      lanes[done_][i] = lanes.step()[i] >= steps;
    }
  }

 private:
  static constexpr int steps = 10;

  void go(const Lanes& lanes, std::size_t lane, std::size_t row) const {
    lanes[row_][lane] = static_cast<double>(row);
    if (time_) lanes[time_][lane] = times_[row];
  }

  std::span<const std::int64_t> times_;
  std::size_t first_ = 0, end_ = 0;
  Output<double> row_;
  Output<Flag> done_;
  Output<Time> time_;
};

ENVRACK_PLUGIN(Dated)
