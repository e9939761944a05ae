#include "manifest/json_text.hpp"

#include <set>
#include <vector>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace envrack::host {
namespace {

using kit::concat;

/// Builds a document in linear time, and refuses what the library would accept in silence.
class DocumentBuilder : public Json::json_sax_t {
 public:
  DocumentBuilder(Json& document, std::string where, const JsonLimits& limits)
      : document_(&document), where_(std::move(where)), limits_(limits) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& text) override { return add(checked(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& text) override {
    Container& object = open_.back();
    object.key = checked(text);
    if (object.keys.size() == limits_.keys) {
      refuse(
          concat("an object has more than ", limits_.keys, " keys, which is the limit; use fewer"));
    }
    if (!object.keys.insert(text).second) refuse(place() + " is given twice; keep one");
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    std::string why = error.what();
    why.erase(0, why.find("] ") + 2);
    if (why.starts_with("parse error at ")) why.erase(0, why.find("line"));
    const char* advice = why.find("backslash") != std::string::npos
                             ? "Write a Windows path with / or \\\\"
                             : "JSON takes double quotes, and no comments or trailing commas";
    refuse(concat("not valid JSON: ", why.substr(0, 300), ". ", advice));
  }

 private:
  struct Container {
    Json value;
    std::set<std::string> keys{};
    std::string key{};  // Of the member that is being read.
  };

  bool add(Json value) {
    if (++values_ > limits_.values) {
      refuse(concat("it holds more than ", limits_.values,
                    " values, which is the limit; keep data in a table file"));
    }
    if (open_.empty()) {
      *document_ = std::move(value);
    } else if (Container& parent = open_.back(); parent.value.is_array()) {
      parent.value.push_back(std::move(value));
    } else {
      // The key is known to be new, so the object's own search is skipped.
      parent.value.get_ref<Json::object_t&>().emplace_back(parent.key, std::move(value));
    }
    return true;
  }

  bool open(Json empty) {
    if (open_.size() == limits_.depth) {
      refuse(concat("it nests deeper than ", limits_.depth, " levels; check its brackets"));
    }
    open_.push_back({std::move(empty)});
    return true;
  }

  bool close() {
    Json finished = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(finished));
  }

  const std::string& checked(const std::string& text) const {
    if (text.find('\0') != std::string::npos) refuse("text may not hold \\u0000; remove it");
    if (text.size() > limits_.text_bytes) {
      refuse(concat("a text", open_.empty() ? "" : " at ", place(), " is longer than ",
                    limits_.text_bytes, " bytes, which is the limit; shorten it"));
    }
    return text;
  }

  std::string place() const {
    std::vector<std::string> steps;
    steps.reserve(open_.size());
    for (const Container& at : open_) {
      steps.push_back(at.value.is_array() ? concat(at.value.size()) : at.key);
    }
    return kit::join(steps, ".");
  }

  [[noreturn]] void refuse(const std::string& why) const { throw InputError(where_ + ": " + why); }

  Json* document_;
  std::string where_;
  JsonLimits limits_;
  std::vector<Container> open_;
  std::size_t values_ = 0;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& where, const JsonLimits& limits) {
  if (text.size() > limits.bytes) {
    throw InputError(concat(where, ": it is larger than the limit of ", limits.bytes >> 20U,
                            " MiB; keep data in a table file"));
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw InputError(where + ": it is empty, and should hold JSON");
  }
  Json document;
  DocumentBuilder builder(document, where, limits);
  Json::sax_parse(text, static_cast<Json::json_sax_t*>(&builder));
  return document;
}

std::string to_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& object, const std::string& key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : object.items()) keys.push_back(key);
  return keys;
}

std::string excerpt(const Json& value) {
  std::string text = to_text(value);
  std::size_t cut = 80;
  if (text.size() <= cut) return text;
  while ((static_cast<unsigned char>(text[cut]) & 0xC0U) == 0x80U) --cut;
  return text.substr(0, cut) + "...";
}

}  // namespace envrack::host
