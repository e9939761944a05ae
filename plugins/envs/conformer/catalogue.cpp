#include "catalogue.hpp"

#include <envrack/random.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>

#include "chemistry.hpp"
#include "minimizer.hpp"
#include "molecule_spec.hpp"

namespace envrack::conformer {
namespace {

constexpr std::size_t survey_iterations = 500;

/// Calls `job(0)` to `job(count - 1)` on every core, since the host lends no threads while it
/// composes. The failure that is thrown is the one that a plain loop would meet.
void run_in_parallel(const Setup& setup, std::size_t count,
                     const std::function<void(std::size_t)>& job) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const auto work_once = [&] {
    const std::size_t index = next++;
    if (index >= count) return false;
    try {
      job(index);
    } catch (...) {
      failures[index] = std::current_exception();
      next = count;
    }
    return true;
  };
  const std::size_t cores = std::min<std::size_t>(std::thread::hardware_concurrency(), count);
  std::vector<std::thread> helpers;
  helpers.reserve(cores);
  try {
    while (helpers.size() + 1 < cores) {
      helpers.emplace_back([&] {
        while (work_once()) continue;
      });
    }
  } catch (const std::system_error&) {
    // Fewer threads do the same work.
  }
  bool cancelled = false;
  while (!cancelled && work_once()) cancelled = setup.cancelled();
  next = count;
  for (std::thread& helper : helpers) helper.join();
  if (cancelled) throw Cancelled();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

/// Sample 0 is the starting geometry, so that no survey is empty. A sample that fails, or that
/// ends as another stereoisomer, has no coordinates.
Conformer sample(const Molecule& molecule, std::uint64_t seed, std::size_t number) {
  std::vector<double> at =
      number == 0 ? molecule.start : embed(molecule, envrack_mix(seed, number));
  if (at.empty()) return {};
  const Minimum minimum =
      Minimizer(molecule.field.atoms)
          .minimize(molecule.field, at.data(), survey_iterations, ENVRACK_VECTORS_BASELINE);
  if (number != 0 && count_inversions(molecule, molecule.start.data(), at.data()) != 0) return {};
  return {minimum.energy, std::move(at)};
}

/// Knows entries for as long as someone else holds them.
class Cache {
 public:
  std::shared_ptr<const SurveyedMolecule> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second.lock();
  }

  void keep(const std::vector<std::string>& keys, const Catalogue& catalogue) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
    for (std::size_t i = 0; i < keys.size(); ++i) entries_[keys[i]] = catalogue[i];
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const SurveyedMolecule>> entries_;
};

std::vector<SurveyedMolecule> make_entries(const Setup& setup,
                                           const std::vector<MoleculeSpec>& specs,
                                           std::size_t samples) {
  std::vector<SurveyedMolecule> entries(specs.size());
  run_in_parallel(setup, specs.size(), [&](std::size_t i) {
    entries[i] = {make_molecule(specs[i]), std::vector<Conformer>(samples)};
  });
  run_in_parallel(setup, specs.size() * samples, [&](std::size_t job) {
    const std::size_t i = job / samples;
    entries[i].survey[job % samples] = sample(entries[i].molecule, specs[i].seed, job % samples);
  });
  for (SurveyedMolecule& entry : entries) {
    std::erase_if(entry.survey, [](const Conformer& found) { return found.coordinates.empty(); });
  }
  return entries;
}

}  // namespace

Catalogue make_catalogue(Setup& setup) {
  static Cache cache;
  const std::vector<MoleculeSpec> specs = read_specs(setup);
  const auto samples = static_cast<std::size_t>(setup.parameter("survey").integer());
  if (specs.size() * samples > 10'000'000) {
    throw Refusal("survey", "survey x molecules is over 10 million; ask for fewer of either");
  }

  Catalogue catalogue;
  std::vector<std::string> keys;
  std::vector<MoleculeSpec> missing;
  for (const MoleculeSpec& spec : specs) {
    keys.push_back(envrack::kit::concat(samples, ' ', spec.seed, ' ', static_cast<int>(spec.format),
                                        spec.name, '\0', spec.text));
    catalogue.push_back(cache.find(keys.back()));
    if (!catalogue.back()) missing.push_back(spec);
  }

  std::vector<SurveyedMolecule> made = make_entries(setup, missing, samples);
  std::size_t next = 0;
  for (auto& entry : catalogue) {
    if (entry) continue;
    const std::string& remark = made[next].molecule.remark;
    if (!remark.empty()) setup.notice(missing[next].title() + " " + remark);
    entry = std::make_shared<const SurveyedMolecule>(std::move(made[next++]));
  }
  cache.keep(keys, catalogue);
  return catalogue;
}

std::size_t most_atoms(const Catalogue& catalogue) {
  std::size_t most = 0;
  for (const auto& entry : catalogue) most = std::max(most, entry->molecule.field.atoms);
  return most;
}

std::size_t most_torsions(const Catalogue& catalogue) {
  std::size_t most = 0;
  for (const auto& entry : catalogue) most = std::max(most, entry->molecule.turning.size());
  return most;
}

}  // namespace envrack::conformer
