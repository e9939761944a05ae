// Gives a class with `inspect` and `conclude` to `envrack check`, as ext/audit.h asks.
#pragma once

#include <envrack/ext/audit.h>

#include <array>
#include <envrack/envrack.hpp>
#include <string>
#include <string_view>

namespace envrack::audits {

struct Summary {
  std::string text;
  std::int32_t outcome = ENVRACK_AUDIT_OK;
};

template <class Auditor>
class AuditEntry {
 public:
  static const envrack_plugin* plugin() {
    static const envrack_component component = [] {
      envrack_component described = component_of<Auditor>;
      described.extension = extension;
      return described;
    }();
    static const std::array<const envrack_component*, 2> components{&component, nullptr};
    static const envrack_plugin whole{sizeof whole, ENVRACK_ABI_MAJOR, ENVRACK_ABI_MINOR,
                                      components.data()};
    return &whole;
  }

 private:
  template <class Work>
  static envrack_status report(const void* model, const envrack_lanes* lanes, const Work& work) {
    try {
      work(*static_cast<const Auditor*>(model), Lanes(*lanes));
      return ENVRACK_OK;
    } catch (const Refusal& finding) {
      return lanes->fail(lanes, ENVRACK_FAILED, finding.lane(), finding.what());
    } catch (const std::exception& error) {
      return lanes->fail(lanes, ENVRACK_FAILED, ENVRACK_NO_LANE, error.what());
    }
  }

  static envrack_status inspect(const void* model, const envrack_lanes* lanes,
                                const envrack_value* events) {
    return report(model, lanes,
                  [&](const Auditor& auditor, const Lanes& one) { auditor.inspect(one, *events); });
  }

  static envrack_status conclude(const void* model, const envrack_lanes* lanes,
                                 const envrack_sink* sink, std::int32_t* outcome) {
    return report(model, lanes, [&](const Auditor& auditor, const Lanes& all) {
      const Summary summary = auditor.conclude(all);
      sink->write(sink, summary.text.data(), summary.text.size());
      *outcome = summary.outcome;
    });
  }

  static const void* extension(const envrack_component* self, const char* id) {
    static constexpr envrack_ext_audit audit{sizeof audit, inspect, conclude};
    if (std::string_view(id) == ENVRACK_EXT_AUDIT) return &audit;
    return component_of<Auditor>.extension(self, id);
  }
};

}  // namespace envrack::audits
