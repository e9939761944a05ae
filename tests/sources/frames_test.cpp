// Frames, which the command line cannot pass, and the cells of a table, which it does not show.
#include <gtest/gtest.h>

#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/table.hpp>

#include "core/error.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {
namespace {

using kit::day;
using kit::hour;
using Numbers = std::vector<double>;
using Times = std::vector<std::int64_t>;

constexpr std::int64_t monday = 19730 * day;  // 2024-01-08

class Frames : public testing::Test {
 protected:
  template <class T>
  void add(const char* name, envrack_type type, const std::vector<T>& values,
           const char* const* categories = nullptr) {
    const auto kept = std::make_shared<std::vector<T>>(values);
    kept_.push_back(kept);
    rows_ = values.size();
    const std::uint32_t flags = type == ENVRACK_F64 ? ENVRACK_COLUMN_HAS_GAPS : 0;
    columns_.push_back(
        {sizeof(envrack_column), type, name, flags, 1, kept->data(), nullptr, categories});
  }

  void add_prices(const Numbers& closes) {
    Numbers opens = closes;
    for (double& open : opens) open -= 0.125;
    add("Open", ENVRACK_F64, opens);
    add("High", ENVRACK_F64, closes);
    add("Low", ENVRACK_F64, opens);
    add("Close", ENVRACK_F64, closes);
    add("Volume", ENVRACK_I64, Times(closes.size(), 7));
  }

  Table read(const char* type, const std::string& settings = "") {
    std::vector<const envrack_column*> list;
    list.reserve(columns_.size() + 1);
    for (const envrack_column& column : columns_) list.push_back(&column);
    list.push_back(nullptr);
    const envrack_table frame{sizeof frame, 0, rows_, nullptr, nullptr, 0, list.data()};
    const Entry entry{.kind = ENVRACK_KIND_SOURCE,
                      .place = "data.x",
                      .key = "x",
                      .id = "data.x",
                      .type = type,
                      .parameters = R"({"frame": "given")" + settings + "}"};
    composed_ =
        compose_source(entry, {}, {.frames = {{"given", std::make_shared<SharedTable>(frame)}}});
    return {composed_->tables.at("x")->view(), "x"};
  }

  std::string refusal() {
    try {
      read("bars");
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }

 private:
  std::vector<std::shared_ptr<void>> kept_;
  std::vector<envrack_column> columns_;
  std::size_t rows_ = 0;
  CompositionPtr composed_;
};

template <class T>
std::vector<T> list_of(std::span<const T> values) {
  return {values.begin(), values.end()};
}

TEST_F(Frames, SymbolsShareAClockAndAreNeverFilledBackwards) {
  const std::array<const char*, 3> symbols{"B", "A", nullptr};
  add("Date", ENVRACK_TIME, Times{monday + day, monday, monday + day, monday + 2 * day});
  add("Ticker", ENVRACK_I32, std::vector<std::int32_t>{0, 1, 1, 1}, symbols.data());
  add_prices({50, 10, 11, 12});
  add("score", ENVRACK_F64, Numbers{5, 1, 2, 3});
  const Table bars = read("bars");
  EXPECT_EQ(list_of(bars.known_at()), (Times{monday + day, monday + 2 * day, monday + 3 * day}));
  EXPECT_EQ(kit::names_of(bars.column("close").labels), (std::vector<std::string>{"A", "B"}));
  EXPECT_EQ(list_of(bars.values("close")), (Numbers{10, 0, 11, 50, 12, 50}));
  EXPECT_EQ(list_of(bars.values("open")), (Numbers{9.875, 0, 10.875, 49.875, 11.875, 50}));
  EXPECT_EQ(list_of(bars.values("volume")), (Numbers{7, 0, 7, 7, 7, 0}));
  EXPECT_EQ(list_of(bars.values("score")), (Numbers{1, 0, 2, 5, 3, 5}));
  const auto* traded = static_cast<const std::uint8_t*>(bars.column("traded").values);
  EXPECT_EQ(std::vector<int>(traded, traded + 6), (std::vector<int>{1, 0, 1, 1, 1, 0}));
  EXPECT_FALSE(bars.dates_only());
}

TEST_F(Frames, TimesAreInstantsOrAWallClock) {
  add("index", ENVRACK_TIME, Times{monday, monday + hour, monday + 2 * hour});
  add_prices({10, NAN, 12});
  EXPECT_EQ(list_of(read("bars", R"(, "timezone": "-05:00")").stamps()),
            (Times{monday, monday + 2 * hour}));
  EXPECT_EQ(read("bars", R"(, "timezone": "-05:00", "frame_times": "local")").stamps()[0],
            monday + 5 * hour);
}

TEST_F(Frames, TextAndEpochsAreReadAsInAFile) {
  const std::array<const char*, 3> dates{"08/01/2024", "19/01/2024", nullptr};
  const std::array<const char*, 3> amounts{"1.234,5", "n/a", nullptr};
  add("time", ENVRACK_F64, Numbers{1704672000.5, 1704672001});
  add("expiry", ENVRACK_I32, std::vector<std::int32_t>{0, 1}, dates.data());
  add("amount", ENVRACK_I32, std::vector<std::int32_t>{0, 1}, amounts.data());
  add("seen", ENVRACK_TIME, Times{INT64_MIN, monday});
  const Table table = read("table");
  EXPECT_EQ(list_of(table.stamps()), (Times{monday + 500'000'000, monday + 1'000'000'000}));
  EXPECT_EQ(static_cast<const std::int64_t*>(table.column("expiry").values)[0], monday);
  EXPECT_EQ(static_cast<const std::int64_t*>(table.column("seen").values)[0], INT64_MIN);
  const auto* amount = static_cast<const double*>(table.column("amount").values);
  EXPECT_EQ(amount[0], 1234.5);
  EXPECT_TRUE(std::isnan(amount[1]));
}

TEST_F(Frames, ABadPriceIsRefusedByItsRow) {
  add("Date", ENVRACK_TIME, Times{monday, monday + day});
  add_prices({10, -1});
  EXPECT_NE(refusal().find("frame 'given', row 2: the open -1.125"), std::string::npos)
      << refusal();
}

TEST_F(Frames, AMissingTimeIsRefusedEvenInTheLastRow) {
  add("Date", ENVRACK_TIME, Times{monday, monday + day, INT64_MIN});
  add_prices({10, 11, 12});
  EXPECT_NE(refusal().find("row 3"), std::string::npos) << refusal();
}

}  // namespace
}  // namespace envrack::host
