// The file that `envrack run --actions` plays.
#include "cli/run/action_source.hpp"
#include "core/error.hpp"
#include "fuzz.hpp"
#include "toy.hpp"

namespace envrack::fuzz {

void actions(std::string_view input) {
  static const auto rack = toy_rack(1);
  std::unique_ptr<host::cli::ActionSource> policy;
  try {
    policy = host::cli::actions_file(write_scratch("actions.csv", input), *rack);
  } catch (const host::InputError&) {
    return;
  }
  // Every row was checked, so none may be refused once the run has begun.
  require(policy->length() > 0U, "a file that is accepted has actions");
  for (std::size_t step = 0; step < policy->length(); ++step) {
    policy->choose(*rack);
    rack->step();
  }
}

}  // namespace envrack::fuzz
