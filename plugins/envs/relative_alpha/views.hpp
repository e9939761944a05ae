// An episode as JSON, for language models and for a server. Only here are numbers rounded.
#pragma once

#include <cstdint>
#include <envrack/kit/json_writer.hpp>
#include <envrack/setup.hpp>
#include <string>
#include <string_view>

#include "game.hpp"
#include "universe.hpp"

namespace envrack::alpha {

/// What a model might remember from its training, and is therefore not told.
struct Hidden {
  bool dates = false;
  bool symbols = false;
  bool prices = false;

  explicit Hidden(const Value& list);
};

class Views {
 public:
  /// Needs the reward's constants, so it is made in `ready`.
  Views(const Setup& setup, const Universe& universe, std::uint32_t term);

  std::string observation(const Episode& episode) const;
  std::string info(const Episode& episode) const;
  std::string catalogue() const;
  /// Takes a task and then each step's prediction, truth and conviction, all between commas.
  static std::string grade(std::string_view submission);

  /// Reads a name as the views show it, whatever its case and the spaces around it.
  std::uint32_t parse_stock(const Episode& episode, std::string_view text) const;
  static std::uint32_t parse_direction(std::string_view text);

 private:
  using Json = kit::JsonWriter;

  std::string stock_name(const Episode& episode, std::uint32_t place) const;
  std::string sector_name(const Episode& episode) const;
  void write_symbols(Json& json, const char* key, const Episode& episode) const;
  void write_stock(Json& json, const Episode& episode, std::uint32_t place) const;
  void write_history(Json& json, const Episode& episode) const;
  void write_macro(Json& json, const Episode& episode) const;
  void write_last_step(Json& json, const Episode& episode) const;

  const Universe* universe_;
  Hidden hidden_;
  std::uint32_t term_;
  double reward_scale_ = 50;
  double reward_clip_ = 1.5;
};

}  // namespace envrack::alpha
