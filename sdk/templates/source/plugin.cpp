// A source: hourly bars whose price follows a wave.
#include <cmath>
#include <envrack/envrack.hpp>

struct Source {
  static constexpr envrack::About about{.kind = envrack::Kind::source,
                                        .name = "@name@",
                                        .version = "1.0.0",
                                        .summary = "Bars whose price follows a wave.",
                                        .schema = R"({"properties": {
        "rows": {"type": "integer", "minimum": 1, "maximum": 1000000, "default": 500,
                 "description": "The number of bars."},
        "start": {"type": "string", "default": "2024-01-01", "description": "The first bar's start."}
      }})"};

  // To read a file, take its name from setup.parameter("path").path(), and throw an
  // envrack::Refusal that names the line if it is malformed.
  explicit Source(envrack::Setup& setup) {
    constexpr std::int64_t hour = 3'600'000'000'000;  // Times are nanoseconds since 1970.
    const auto price = [](std::int64_t at) { return 100 + 10 * std::sin(0.1 * double(at)); };
    const std::int64_t rows = setup.parameter("rows").integer();
    const std::int64_t start = setup.parameter("start").time();
    if (rows + 1 > INT64_MAX / hour - std::max<std::int64_t>(start, 0) / hour) {
      throw envrack::Refusal("rows", "the bars would pass the year 2262; ask for fewer");
    }

    std::vector<std::int64_t> stamps, known_at;
    std::vector<double> open, high, low, close, volume;
    for (std::int64_t row = 0; row < rows; ++row) {
      stamps.push_back(start + row * hour);
      known_at.push_back(stamps.back() + hour);  // A bar may be used once it has ended.
      open.push_back(price(row));
      close.push_back(price(row + 1));
      high.push_back(std::max(open.back(), close.back()));
      low.push_back(std::min(open.back(), close.back()));
      volume.push_back(1000);
    }
    // The host keeps a copy, under this source's key in the manifest's "data".
    setup.publish({.rows = stamps.size(),
                   .stamps = stamps.data(),
                   .known_at = known_at.data(),
                   .period = hour,
                   .columns = {{.name = "open", .values = open.data()},
                               {.name = "high", .values = high.data()},
                               {.name = "low", .values = low.data()},
                               {.name = "close", .values = close.data()},
                               {.name = "volume", .values = volume.data()}}});
  }
};

ENVRACK_PLUGIN(Source)
