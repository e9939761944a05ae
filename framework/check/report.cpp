#include "check/report.hpp"

#include <algorithm>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

std::string name_of(Status status) {
  return std::string(status_names[static_cast<std::size_t>(status)]);
}

std::size_t count_of(const std::vector<CheckLine>& lines, Status status) {
  return std::count_if(lines.begin(), lines.end(),
                       [&](const CheckLine& line) { return line.verdict.status == status; });
}

}  // namespace

bool all_passed(const std::vector<CheckLine>& lines) {
  return count_of(lines, Status::failed) == 0;
}

std::string checks_as_json(const std::vector<CheckLine>& lines) {
  Json checks = Json::array();
  for (const CheckLine& line : lines) {
    checks.push_back({{"subject", line.subject},
                      {"check", line.check},
                      {"status", name_of(line.verdict.status)},
                      {"detail", line.verdict.detail}});
  }
  return to_text({{"passed", all_passed(lines)}, {"checks", checks}}, 2) + "\n";
}

std::string checks_as_text(const std::vector<CheckLine>& lines) {
  const auto padded = [](std::string text, std::size_t width) {
    text.resize(std::max(width, text.size() + 1), ' ');
    return text;
  };
  std::string text;
  std::string subject;
  for (const CheckLine& line : lines) {
    if (line.subject != subject) text += line.subject + "\n";
    subject = line.subject;
    const Status status = line.verdict.status;
    text += kit::concat("  ", padded(status == Status::failed ? "FAILED" : name_of(status), 9),
                        padded(line.check, 12), line.verdict.detail, "\n");
  }
  std::vector<std::string> totals;
  for (const Status status : {Status::failed, Status::ok, Status::warning, Status::skipped}) {
    const std::size_t count = count_of(lines, status);
    const char* plural = status == Status::warning && count > 1 ? "s" : "";
    if (count > 0) totals.push_back(kit::concat(count, " ", name_of(status), plural));
  }
  return kit::concat(text, "\n", kit::join(totals), "\n");
}

}  // namespace envrack::host
