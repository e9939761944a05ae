// Feature `books_audit`: gives the Auditor to `envrack check`, as ext/audit.h asks.
#include <envrack/ext/audit.h>

#include <array>
#include <string_view>

#include "auditor.hpp"

namespace envrack::books_audit {
namespace {

template <class Work>
envrack_status report(const void* model, const envrack_lanes* lanes, const Work& work) {
  try {
    work(*static_cast<const Auditor*>(model), Lanes(*lanes));
    return ENVRACK_OK;
  } catch (const Refusal& finding) {
    return lanes->fail(lanes, ENVRACK_FAILED, finding.lane(), finding.what());
  } catch (const std::exception& error) {
    return lanes->fail(lanes, ENVRACK_FAILED, ENVRACK_NO_LANE, error.what());
  }
}

envrack_status inspect(const void* model, const envrack_lanes* lanes, const envrack_value* events) {
  return report(model, lanes,
                [&](const Auditor& auditor, const Lanes& one) { auditor.inspect(one, *events); });
}

envrack_status conclude(const void* model, const envrack_lanes* lanes, const envrack_sink* sink,
                        std::int32_t* doubtful) {
  return report(model, lanes, [&](const Auditor& auditor, const Lanes& all) {
    const Auditor::Summary summary = auditor.conclude(all);
    sink->write(sink, summary.text.data(), summary.text.size());
    *doubtful = summary.doubtful ? 1 : 0;
  });
}

constexpr envrack_ext_audit audit{sizeof audit, inspect, conclude};

constexpr envrack_component component = [] {
  envrack_component described = component_of<Auditor>;
  described.extension = [](const envrack_component*, const char* id) -> const void* {
    return std::string_view(id) == ENVRACK_EXT_AUDIT ? &audit : nullptr;
  };
  return described;
}();
constexpr std::array<const envrack_component*, 2> components{&component, nullptr};
constexpr envrack_plugin plugin{sizeof plugin, ENVRACK_ABI_MAJOR, ENVRACK_ABI_MINOR,
                                components.data()};

}  // namespace
}  // namespace envrack::books_audit

extern "C" ENVRACK_EXPORT const envrack_plugin* envrack_entry() {
  return &envrack::books_audit::plugin;
}
