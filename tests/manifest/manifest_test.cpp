#include "manifest/manifest.hpp"

#include <gtest/gtest.h>

#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/parameters.hpp"
#include "manifest/times.hpp"

namespace envrack::host {
namespace {

using kit::hour;
using kit::minute;

TEST(Times, ReadIso8601) {
  for (const auto& [text, utc] : std::vector<std::pair<const char*, const char*>>{
           {"2021", "2021-01-01T00:00:00Z"},
           {"2020-02-29", "2020-02-29T00:00:00Z"},
           {"2020-03-12 14:30", "2020-03-12T14:30:00Z"},
           {"2020-03-12T00:00:00.25Z", "2020-03-12T00:00:00.250Z"},
           {"2020-03-12T00:00:00+05:30", "2020-03-11T18:30:00Z"},
           {"2020-03-12T23:00:00-0500", "2020-03-13T04:00:00Z"},
           {"1969-12-31T23:59:59.999999999", "1969-12-31T23:59:59.999999999Z"}}) {
    EXPECT_EQ(kit::format_time(parse_time(text).value_or(0)), utc);
  }
  for (const char* bad : {"", "first", "2021-02-29", "12/03/2020", "2020-3-1", "2020-03-12T24:00",
                          "2020-03-12T10:00 EST", "9999-01-01", "1583971200", "2020-03-12T"}) {
    EXPECT_FALSE(parse_time(bad)) << bad;
  }
}

TEST(Times, ReadDurations) {
  for (const auto& [text, length] : std::vector<std::pair<const char*, std::int64_t>>{
           {"0", 0},
           {"30s", minute / 2},
           {"5m", 5 * minute},
           {"5min", 5 * minute},
           {"1Hour", hour},
           {"1.5h", 90 * minute},
           {"1h30m", 90 * minute},
           {"2 days", 48 * hour},
           {"250ms", 250'000'000},
           {"53375d", 53375 * kit::day},
           {"4611686018427387903ns", INT64_MAX / 2}}) {
    EXPECT_EQ(parse_duration(text), length) << text;
  }
  for (const char* bad : {"", "5", "h", "-1h", "1M", "1MS", "1y", "1.h", "0.5ns", "99999999999d",
                          "53375.999d", "4611686018427387904ns"}) {
    EXPECT_FALSE(parse_duration(bad)) << bad;
  }
}

std::string edited(const std::string& document, const std::string& assignment) {
  return Edit::parse(assignment).applied_to(document);
}

TEST(Edits, SetCreateAppendAndRemove) {
  EXPECT_EQ(edited(R"({"a":1})", "b.c=1d"), R"({"a":1,"b":{"c":"1d"}})");
  EXPECT_EQ(edited(R"({"a":1})", "a=x=y"), R"({"a":"x=y"})");
  EXPECT_EQ(edited(R"({"a":[{"w":1}]})", "a[0].w=0.5"), R"({"a":[{"w":0.5}]})");
  EXPECT_EQ(edited(R"({"a":[1]})", "a.1=2"), R"({"a":[1,2]})");
  EXPECT_EQ(edited(R"({"a":[1,2],"b":3})", "a.0=null"), R"({"a":[2],"b":3})");
  EXPECT_EQ(edited(R"({"a":1})", "b.c=null"), R"({"a":1})");
  const std::string list = R"({"a":[{"type":"x","name":"n"},{"type":"x"}]})";
  EXPECT_EQ(edited(list, "a.n=null"), R"({"a":[{"type":"x"}]})");
  EXPECT_EQ(edited(list, "a.x=null"), R"({"a":[{"type":"x","name":"n"}]})");
  EXPECT_THROW(edited(R"({"a":[{"type":"x"},{"type":"x"}]})", "a.x.w=1"), InputError);
  for (const char* bad : {"a.5=1", "a.x=1", "b.c=1", "a..b=1", "=1", "a"}) {
    EXPECT_THROW(edited(R"({"a":[1],"b":2})", bad), InputError) << bad;
  }
}

TEST(Edits, LeaveADocumentThatOpensAgain) {
  EXPECT_THROW(edited("{}", "caf\xE9=1"), InputError);
  EXPECT_THROW(edited("{}", "a=caf\xE9"), InputError);
  EXPECT_THROW((Edit{std::string("a\0b", 3), "1"}.applied_to("{}")), InputError);
  const auto nested = [](std::size_t depth) {
    return "a.b=" + std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_NO_THROW(Manifest::from_text(edited("{}", nested(62))));
  EXPECT_THROW(edited("{}", nested(63)), InputError);
}

TEST(Edits, LeadFromOneManifestToAnother) {
  const Manifest from = Manifest::from_text(R"({"features":{"a":{"n":1},"b":{"n":2}},"reward":1})");
  for (const char* text :
       {R"({"features":{"a":{"n":1},"c":{}},"reward":[2]})",
        R"({"features":{"b":{"n":2},"a":{"n":1}},"reward":1})", R"({"reward":1})"}) {
    Manifest moved = from;
    moved.swaps = from.edits_to(Manifest::from_text(text));
    EXPECT_EQ(moved.text(), text);
  }
}

TEST(Swaps, SurviveARereadUnlessTheirEntryChanged) {
  const auto path = std::filesystem::path(testing::TempDir()) / "envrack-reread.json";
  const auto save = [&](const char* text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
  };
  save(R"({"features":{"a":{"n":1},"b":{"n":1}},"x":1})");
  Manifest manifest = Manifest::load(path);
  manifest.overrides = {Edit::parse("x=9")};
  manifest =
      manifest.with_swap(Edit::parse("features.a.n=2")).with_swap(Edit::parse("features.b.n=2"));
  save(R"({"features":{"a":{"n":1},"b":{"n":3}},"x":5})");
  EXPECT_EQ(manifest.reread().text(), R"({"features":{"a":{"n":2},"b":{"n":3}},"x":9})");
  std::filesystem::remove(path);
}

const std::string schema = R"({"type": "object", "required": ["size"],
  "definitions": {"share": {"type": "number", "minimum": 0, "exclusiveMaximum": 1}},
  "properties": {
    "size": {"type": "integer", "minimum": 1, "description": "How many"},
    "mode": {"enum": ["fast", "exact"], "default": "fast", "x-harmless": true},
    "shares": {"type": "array", "items": {"$ref": "#/definitions/share"}},
    "span": {"default": {}, "anyOf": [{"type": "string"},
             {"type": "object", "properties": {"steps": {"type": "integer", "default": 5}}}]}}})";

Parameters checked(const std::string& parameters) {
  return check_parameters({.place = "x", .parameters = parameters}, schema);
}

TEST(Parameters, GetTheirDefaults) {
  const Parameters parameters = checked(R"({"size": 2.0, "mode": "exact"})");
  EXPECT_EQ(parameters.complete, R"({"size":2,"mode":"exact","span":{"steps":5}})");
  EXPECT_EQ(parameters.essential, R"({"size":2})");
}

TEST(Parameters, DoNotLetAPatternOverflowTheStack) {
  const auto check = [](std::size_t length) {
    check_parameters({.parameters = R"({"a": ")" + std::string(length, 'x') + R"("})"},
                     R"({"properties": {"a": {"type": "string", "pattern": "^(x|y)*$"}}})");
  };
  EXPECT_NO_THROW(check(1000));
  EXPECT_THROW(check(100'000), InputError);
}

TEST(Parameters, AreRefusedAtTheInnermostFault) {
  for (const auto& [given, message] : std::vector<std::pair<const char*, const char*>>{
           {"{}", "x.size: missing; give a whole number of at least 1 (How many)"},
           {R"({"size": "2"})", R"(x.size: expected a whole number of at least 1, but found "2")"},
           {R"({"size": true})", "x.size: expected a whole number"},
           {R"({"size": 1, "mode": "exakt"})",
            "x.mode: unknown value 'exakt'; did you mean 'exact'?"},
           {R"({"size": 1, "shares": [0, 1]})",
            "x.shares.1: expected a number of at least 0 and below 1"},
           {R"({"size": 1, "span": {"step": 1}})",
            "x.span.step: unknown key 'step'; did you mean 'steps'?"},
           {R"({"size": 1, "span": 3})", "x.span: expected text or an object, but found 3"}}) {
    try {
      checked(given);
      ADD_FAILURE() << given << " was accepted";
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with(message)) << error.what();
    }
  }
}

}  // namespace
}  // namespace envrack::host
