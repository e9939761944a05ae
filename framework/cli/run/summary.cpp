#include "cli/run/summary.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "cli/text_layout.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

std::string counted(std::uint64_t count, const char* noun) {
  return concat(format_number(static_cast<double>(count)), " ", noun, count == 1 ? "" : "s");
}

std::string policy_of(const RunPlan& plan, const Composition& composition) {
  if (plan.policy == of_manifest) return composition.policy()->entry.type;
  return plan.actions.empty() ? plan.policy : to_utf8(plan.actions.filename());
}

std::string results_text(const EpisodeStatistics& statistics) {
  std::vector<std::vector<std::string>> rows;
  if (statistics.episodes > 1) rows.push_back({"", "mean", "std", "min", "max"});
  for (const auto& [name, values] : statistics.results) {
    rows.push_back({name, format_number(values.mean())});
    if (statistics.episodes == 1) continue;
    for (const double value : {values.deviation(), values.lowest(), values.highest()}) {
      rows.back().push_back(format_number(value));
    }
  }
  std::vector<std::string> reasons;
  for (const auto& [reason, count] : statistics.end_reasons) {
    reasons.push_back(statistics.episodes == 1 ? reason : concat(reason, " (", count, ")"));
  }
  return concat("\n", format_columns(rows, "lrrrr", "  "), "\nEnded by: ", kit::join(reasons),
                "\n");
}

}  // namespace

std::string summary_text(const RunPlan& plan, const RunResult& result,
                         const Composition& composition) {
  std::string text = concat(counted(result.statistics.episodes, "episode"), " and ",
                            counted(result.lane_steps, "step"), " on ", counted(plan.lanes, "lane"),
                            " in ", format_number(std::ceil(result.seconds * 1e3) / 1e3),
                            " s (policy ", policy_of(plan, composition), ", seed ", plan.seed,
                            result.swaps > 0 ? ", " + counted(result.swaps, "swap") : "", ")\n");
  if (result.statistics.episodes > 0) text += results_text(result.statistics);
  for (const UndoneSwap& undone : result.reverts) {
    text += concat("Undone at step ", undone.step, ": ", undone.error, "\n");
  }
  for (const std::string& notice : composition.notices()) text += concat("Notice: ", notice, "\n");
  return text;
}

std::string summary_json(const RunPlan& plan, const RunResult& result,
                         const Composition& composition) {
  Json results = Json::object();
  for (const auto& [name, values] : result.statistics.results) {
    results[name] = {{"mean", values.mean()},
                     {"std", values.deviation()},
                     {"min", values.lowest()},
                     {"max", values.highest()}};
  }
  const Json summary = {{"episodes", result.statistics.episodes},
                        {"steps", result.lane_steps},
                        {"lanes", plan.lanes},
                        {"seed", plan.seed},
                        {"policy", policy_of(plan, composition)},
                        {"swaps", result.swaps},
                        {"reverts", result.reverts},
                        {"seconds", result.seconds},
                        {"interrupted", result.interrupted},
                        {"results", results},
                        {"end_reasons", result.statistics.end_reasons},
                        {"notices", composition.notices()}};
  return to_text(summary, 2) + "\n";
}

}  // namespace envrack::host::cli
