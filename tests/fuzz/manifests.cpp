// A manifest's text, then after each form feed a KEY.PATH=VALUE, and the entries' parameters.
#include <envrack/kit/decode.hpp>

#include "core/error.hpp"
#include "fuzz.hpp"
#include "manifest/manifest.hpp"
#include "manifest/parameters.hpp"
#include "manifest/value_tree.hpp"

namespace envrack::fuzz {
namespace {

/// One of each construct that the host walks by itself.
constexpr const char* schema = R"({"type": "object", "required": ["n"],
  "definitions": {"level": {"type": "number", "minimum": -1, "exclusiveMaximum": 2}},
  "properties": {
    "n": {"type": "integer", "minimum": 1, "maximum": 1000000},
    "rate": {"type": "number", "default": 0.5, "x-harmless": true},
    "mode": {"enum": ["first", "last", 3], "default": "first"},
    "code": {"type": "string", "pattern": "^[A-Z]+$"},
    "levels": {"type": "array", "uniqueItems": true, "items": {"$ref": "#/definitions/level"}},
    "start": {"anyOf": [{"type": "string"}, {"type": "integer"},
                        {"type": "object", "properties": {"to": {"default": "end"}}}]},
    "map": {"type": "object", "additionalProperties": {"type": ["integer", "array"]}}}})";

void check_entry(host::Entry entry) {
  const host::Parameters parameters = host::check_parameters(entry, schema);
  require(host::ValueTree(parameters.complete).find("mode") != nullptr, "defaults are filled in");
  entry.parameters = parameters.complete;
  try {
    const host::Parameters again = host::check_parameters(entry, schema);
    require(again.complete == parameters.complete && again.essential == parameters.essential,
            "complete parameters stay as they are");
  } catch (const host::InputError&) {
    require(false, "complete parameters are valid");
  }
}

/// What a swap records must open again, and lead to the same manifest.
void check_record(const host::Manifest& before, const host::Manifest& after) {
  try {
    require(host::Manifest::from_text(after.text()).text() == after.text(),
            "an edited manifest reads back as it was written");
    host::Manifest replayed = before;
    for (const host::Edit& edit : before.edits_to(after)) replayed.swaps.push_back(edit);
    require(replayed.edits_to(after).empty(), "the edits between two manifests join them");
  } catch (const host::InputError&) {
    require(false, "an edited manifest and its edits can be read");
  }
}

}  // namespace

void manifests(std::string_view input) {
  const std::vector<std::string> pieces = pieces_of(input);
  try {
    const auto written = host::Manifest::from_text(kit::decode_text(pieces[0]), "/");
    written.plugin_paths();
    host::Manifest edited = written;
    for (std::size_t i = 1; i < std::min<std::size_t>(pieces.size(), 6); ++i) {
      edited = edited.with_swap(host::Edit::parse(pieces[i]));
    }
    const std::vector<host::Entry> entries = edited.entries();
    check_record(written, edited);
    check_entry(entries[0]);
  } catch (const host::InputError&) {
    return;
  }
}

}  // namespace envrack::fuzz
