#include "weights.hpp"

#include <optional>

namespace envrack::conformer {
namespace {

using envrack::kit::concat;

constexpr double boltzmann = 0.001985875;  // kcal/(mol K)
constexpr double room_temperature = 300;
constexpr std::size_t most_reported = 10;

/// A number for each molecule, or none where they are to be estimated.
std::vector<double> read_constant(const Value& given, const Molecules& molecules, bool surveyed,
                                  double otherwise) {
  if (given.is_text()) {
    if (given.text() != "estimate") given.refuse(R"(give a number, or the word "estimate")");
    if (!surveyed) given.refuse(R"(an estimate needs samples; give the env "survey": 200)");
    return {};
  }
  if (given.exists()) return molecules.number_for_each(given);
  return std::vector<double>(surveyed ? 0 : molecules.all().size(), otherwise);
}

void require_positive(const Value& given, const std::vector<double>& numbers) {
  for (const double number : numbers) {
    if (!(number > 0)) given.refuse(concat("it must be above 0, but is ", number));
  }
}

/// The distinct conformers of one molecule's survey, lowest first. `memory` holds them.
Conformers distinct_samples(const Table& survey, std::size_t molecule, const Pruner& pruner,
                            std::vector<double>& memory) {
  const auto owners = survey.values<std::int64_t>("molecule");
  const auto energies = survey.values("energy");
  const auto coordinates = survey.values("coordinates");
  const std::size_t width = survey.column("coordinates").width;
  const auto [first, last] =
      std::equal_range(owners.begin(), owners.end(), static_cast<std::int64_t>(molecule));
  if (first == last) throw Refusal("the env's survey leaves out a molecule");
  memory.resize((last - first) * pruner.width());
  Conformers list{memory.data(), pruner.width()};
  for (auto row = first - owners.begin(); row < last - owners.begin(); ++row) {
    pruner.insert(list, energies[row], &coordinates[row * width]);
  }
  pruner.prune_all(list, [](double) {});
  return list;
}

/// The temperature at which k tau is the mean excess of the other conformers over the lowest.
double estimate_tau(const Conformers& list) {
  constexpr double least_excess = 1e-3;  // Anything less is the minimiser's noise.
  double excess = 0;
  for (std::size_t i = 1; i < list.count; ++i) {
    excess += (list.energy(i) - list.energy(0)) / static_cast<double>(list.count - 1);
  }
  return excess < least_excess ? room_temperature : excess / boltzmann;
}

}  // namespace

std::vector<Weight> read_weights(Setup& setup, const Molecules& molecules) {
  const std::optional<Table> survey = setup.find_table(ENVRACK_CONFORMER_SURVEY);
  const auto read = [&](const char* name, double otherwise) {
    return read_constant(setup.parameter(name), molecules, survey.has_value(), otherwise);
  };
  const std::vector<double> e0 = read("E0", 0);
  const std::vector<double> z0 = read("Z0", 1);
  const std::vector<double> tau = read("tau", room_temperature);
  require_positive(setup.parameter("Z0"), z0);
  require_positive(setup.parameter("tau"), tau);
  if (!survey && !setup.parameter("E0").exists()) {
    setup.notice(
        "E0 is taken as 0, so rewards may be tiny or huge. Give E0, or give the env "
        R"("survey": 200 to have it estimated)");
  }

  const bool estimating = e0.empty() || z0.empty() || tau.empty();
  const double threshold = setup.parameter("pruning_thresh").number();
  std::vector<Weight> weights(molecules.all().size());
  std::vector<double> memory;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Topology& molecule = molecules.all()[i];
    Conformers list;
    if (survey && estimating) list = distinct_samples(*survey, i, {molecule, threshold}, memory);
    const double kelvin = tau.empty() ? estimate_tau(list) : tau[i];
    Weight& weight = weights[i];
    weight.k_tau = boltzmann * kelvin;
    weight.e0 = e0.empty() ? list.energy(0) : e0[i];
    weight.log_z0 = z0.empty() ? weight.log_of_sum(list) : std::log(z0[i]);
    if (estimating && i < most_reported) {
      setup.notice(concat("molecule '", molecule.name, "' has E0 ", weight.e0, ", Z0 ",
                          std::exp(weight.log_z0), " and tau ", kelvin, ", from ", list.count,
                          " distinct conformers"));
    }
  }
  return weights;
}

}  // namespace envrack::conformer
