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

enum class MarketType {
  spot,       // Long only, and paid in full.
  margin,     // Shorts and leverage on a broker's loan. Its schema has `margin_account_parameters`.
  perpetual,  // Linear, with reduce-only orders. Its schema has `perpetual_parameters`.
};

/// What an adapter says of itself.
struct VenueProfile {
  std::string name{};    // Journals are tied to it.
  std::string source{};  // The type of its live bars, for messages.
  std::string test_url{};
  std::string real_url{};
  /// Any other host but loopback counts as real money. If that of `real_url` is among them, the
  /// adapter must mark each request as a test unless `VenueSettings::real_money` is set.
  std::vector<std::string> test_hosts{};
  /// Abilities of the trading contract. The core adds "id", "reduce_only" and "short".
  std::vector<std::string> supports{};
  double fee = 0;  // Unless the manifest gives one.
  MarketType market = MarketType::spot;
  /// Called once, as the lane opens. It reads the keys, and makes no request.
  std::function<std::unique_ptr<Venue>(Client&, const VenueSettings&)> connect{};
};

/// The parameter `symbol` or `symbols`, as the venue's names in the order of the env's symbols.
std::vector<std::string> venue_symbols(const Setup& setup);

/// An adapter derives from it, and adds only `about` and a constructor. The other members are the
/// stages that the host calls.
class Exchange {
 public:
  /// The lane's dealings with the venue. It outlives the model, which a new bar replaces.
  struct LaneObject {
    struct State;
    std::shared_ptr<State> state;
  };

  /// `about` is the component's own, and must have the flag ENVRACK_COMPONENT_EXTERNAL.
  Exchange(Setup& setup, const About& about, const VenueProfile& profile);

  void ready(Setup& setup);
  LaneObject open_lane(const Lanes& lanes) const;
  void reset(const Lanes& lanes) const;
  void act(const Lanes& lanes) const;
  void idle(const Lanes& lanes) const;
  void step(const Lanes& lanes) const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace envrack::live
