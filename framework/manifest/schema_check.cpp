#include "manifest/schema_check.hpp"

#include <algorithm>
#include <set>

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace envrack::host {
namespace {

/// The type that valijson reads. Unlike Json, it sorts an object's members.
using Document = nlohmann::json;

bool has_repeats(const Document& value) {
  if (!value.is_structured()) return false;
  if (value.is_array() && std::set<Document>(value.begin(), value.end()).size() < value.size()) {
    return true;
  }
  return std::any_of(value.begin(), value.end(), has_repeats);
}

void drop_uniqueness(Document& schema) {
  if (!schema.is_structured()) return;
  if (schema.contains("uniqueItems") && schema["uniqueItems"] == true) schema.erase("uniqueItems");
  for (Document& part : schema) drop_uniqueness(part);
}

}  // namespace

std::string schema_violation(const Json& schema, const Json& value) {
  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  Document schema_document = schema;
  const Document value_document = value;
  // The library compares every pair of items, which takes minutes in a long list.
  if (!has_repeats(value_document)) drop_uniqueness(schema_document);
  valijson::Schema rules;
  valijson::SchemaParser().populateSchema(Adapter(schema_document), rules);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(rules, Adapter(value_document), &results)) return "";
  return results.numErrors() > 0 ? results.begin()->description : "it does not fit the schema";
}

}  // namespace envrack::host
