// A source that shows an earlier table as it stood at some time, with more rows to come.
#include <envrack/envrack.hpp>
#include <envrack/kit/table_tools.hpp>

namespace {

struct Growing {
  static constexpr envrack::About about{
      .kind = envrack::Kind::source,
      .name = "growing",
      .summary = "The rows of another table that are known by a time, flagged as open.",
      .schema = R"({"type": "object", "properties": {
        "of": {"type": "string"}, "until": {"type": "string"}, "continues": {"type": "number"}}})"};

  explicit Growing(envrack::Setup& setup) {
    const envrack::Table whole = setup.table(setup.parameter("of").text());
    envrack::NewTable part = envrack::kit::to_publish(whole);
    part.rows = whole.rows_known_by(setup.parameter("until").time());
    part.flags |= ENVRACK_TABLE_OPEN;
    setup.publish(part);
    const envrack::Value continues = setup.parameter("continues");
    if (continues.exists()) setup.publish_constant("trading.continues_history", continues.number());
  }
};

}  // namespace

ENVRACK_PLUGIN(Growing)
