// The source component that every adapter derives from: history, then each bar once it has closed.
#pragma once

#include <envrack/envrack.hpp>
#include <memory>
#include <string>
#include <vector>

#include "market_data.hpp"
#include "schema.hpp"

namespace envrack::live {

class BarSource {
 public:
  using Connect = std::unique_ptr<MarketData> (*)(Client&, const Setup&);

  BarSource(Setup& setup, Connect connect);

  void grow(Setup& setup, std::int64_t time, std::int64_t timeout);

 private:
  void load_history(const Value& history);
  void continue_table(Setup& setup, const std::string& name);
  void read_clock();
  std::vector<Bar> closed_bars_from(std::int64_t from, bool must_reach_back);
  bool append(const std::vector<Bar>& fetched);
  Duration time_to_next_poll() const;
  Table publish(Setup& setup) const;

  Client client_;
  std::unique_ptr<MarketData> venue_;
  std::int64_t period_;
  std::int64_t settle_;
  std::int64_t until_ = INT64_MAX;
  std::int64_t now_ = 0;  // By the venue's clock, before the bars were last asked for.
  std::vector<Bar> bars_;
  std::vector<std::string> labels_;
  std::int64_t last_revised_ = INT64_MIN;
  Steady::time_point next_poll_;
};

}  // namespace envrack::live
