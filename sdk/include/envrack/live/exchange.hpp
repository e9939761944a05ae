// The exchange component that every adapter derives from: its guards, and the account's signals.
#pragma once

#include <envrack/envrack.hpp>
#include <envrack/kit/json_writer.hpp>
#include <envrack/kit/time.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "schema.hpp"
#include "venue.hpp"

namespace envrack::live {

enum class Market {
  spot,       // Long only, and paid in full.
  margin,     // Shorts and leverage on a broker's loan. Its schema has `margin_parameters`.
  perpetual,  // Linear, with reduce-only orders. Its schema has `perpetual_parameters`.
};

/// What an adapter says of itself.
struct Profile {
  std::string name{};    // Journals are tied to it.
  std::string source{};  // The type of its live bars, for messages.
  std::string test_url{};
  std::string real_url{};
  /// Any other, but loopback, is taken for real money. If that of `real_url` is among them, the
  /// adapter must see that each request is marked as a test unless `Settings::real_money` is set.
  std::vector<std::string> test_hosts{};
  /// Abilities of the trading contract. The core adds "id", "reduce_only" and "short".
  std::vector<std::string> supports{};
  double fee = 0;  // Unless the manifest gives one.
  Market market = Market::spot;
  /// Called once, as the lane opens. It reads the keys, and makes no request.
  std::function<std::unique_ptr<Venue>(Client&, const Settings&)> connect{};
};

/// The parameter `symbol` or `symbols`, as the venue's names in the order of the env's symbols.
std::vector<std::string> venue_symbols(const Setup& setup);

class Exchange {
 public:
  /// The lane's dealings with the venue. It outlives the model, which a new bar replaces.
  struct Desk {
    struct State;
    std::shared_ptr<State> state;
  };

  /// `about` is the component's own, and must have the flag ENVRACK_COMPONENT_EXTERNAL.
  Exchange(Setup& setup, const About& about, const Profile& profile);

  void ready(Setup& setup);
  Desk open_lane(const Lanes& lanes) const;
  void reset(const Lanes& lanes) const;
  void act(const Lanes& lanes) const;
  void idle(const Lanes& lanes) const;
  void step(const Lanes& lanes) const;

 private:
  struct Model;
  std::shared_ptr<Model> model_;
};

}  // namespace envrack::live
