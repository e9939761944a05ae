// Turns the side that a policy wants in each symbol into whatever the manifest's action takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/envrack.hpp>
#include <envrack/trading/action_meaning.hpp>
#include <memory>

namespace envrack::policies {

/// What a policy wants in one symbol.
enum class Stance : std::int8_t {
  short_ = -1,
  flat = 0,
  long_ = 1,
  keep,   // Leave the position as it is.
  asked,  // What `long_` becomes once an action has asked for all of it.
};

/// What a policy needs of the action.
struct Needs {
  bool shorts = false;   // It may wish to be short. If the action cannot, it is then flat.
  bool entries = false;  // It is pointless without a long position.
  bool exits = false;    // It may wish to be flat.
  bool holding = false;  // It leaves positions alone for many steps.
};

/// Among which symbols the exposure is divided. Those that trade or are held are present.
enum class Sharing : std::uint8_t { present_symbols, all_symbols };

/// The account, in shares of buying power.
class AccountShares {
 public:
  AccountShares(Setup& setup, Sharing sharing);

  std::size_t assets() const { return assets_; }
  double leverage() const { return leverage_; }
  /// The parameter `exposure`.
  double total_share() const { return total_share_; }

  double units(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    return lanes[position_][lane * assets_ + asset];
  }
  bool trades(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    return !traded_ || lanes[traded_][lane * assets_ + asset] != 0;
  }
  double power(const Lanes& lanes, std::size_t lane) const {
    return lanes[equity_][lane] * leverage_;
  }
  double unit_value(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    const std::size_t cell = lane * assets_ + asset;
    return lanes[price_][cell] * (point_value_ ? lanes[point_value_][cell] : 1);
  }
  double share(const Lanes& lanes, std::size_t lane, std::size_t asset) const {
    const double all = power(lanes, lane);
    return all > 0 ? units(lanes, lane, asset) * unit_value(lanes, lane, asset) / all : 0;
  }
  /// What a size of 1 in an ENVRACK_UNIT_* comes to.
  double share_of_one(const Lanes& lanes, std::size_t lane, std::size_t asset,
                      std::int64_t unit) const;
  /// One symbol's part of the whole.
  double equal_share(const Lanes& lanes, std::size_t lane) const;

 private:
  Sharing sharing_;
  std::size_t assets_;
  double leverage_;
  double total_share_;
  Input<double> equity_, position_, price_, point_value_;
  Input<Flag> traded_;
};

class Steering {
 public:
  /// Refuses an action that cannot say what the policy means.
  static std::unique_ptr<const Steering> of(Setup& setup, const AccountShares& holdings,
                                            Needs needs);
  virtual ~Steering() = default;

  /// `stances` has one for each symbol of each lane, from the call's first lane on. A long or a
  /// short position is an equal share.
  virtual void steer(const Lanes& lanes, Stance* stances) const = 0;
};

/// What each form of action is made from.
struct SteeringContext {
  Setup& setup;
  const trading::ActionMeaning& meaning;
  const AccountShares& holdings;
  Needs needs;

  /// Each is given what the action offers, and refuses it if that is too little.
  void require_entries(bool offered) const;
  /// Returns whether the policy goes short.
  bool goes_short(bool offered) const;
};

std::unique_ptr<const Steering> steer_by_choices(const SteeringContext& context);
std::unique_ptr<const Steering> steer_by_weights(const SteeringContext& context);
std::unique_ptr<const Steering> steer_by_orders(const SteeringContext& context);

}  // namespace envrack::policies
