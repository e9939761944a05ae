// Which of a funding table's names stands for a symbol. Files and venues spell them differently.
#pragma once

#include <envrack/envrack.hpp>
#include <string>
#include <vector>

namespace envrack::simulated {

class FundingNames {
 public:
  /// Takes in the names of the table's new rows.
  void add(const std::vector<std::string>& listed, const std::vector<std::string>& symbols);
  /// The name whose rows an asset pays.
  const std::string& of(std::size_t asset) const { return chosen_[asset]; }
  /// Tells of rows that may be another symbol's and are paid, or may be its own and are not.
  void check(Setup& setup, const std::vector<std::string>& symbols) const;

 private:
  std::vector<std::string> listed_;
  std::vector<std::string> chosen_;  // By asset.
};

}  // namespace envrack::simulated
