#include <envrack/live/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include <envrack/live/faults.hpp>

namespace envrack::live {

/// The events of nlohmann's SAX parser.
class Json::Builder {
 public:
  Json root;

  bool null() { return add(Kind::null, ""); }
  bool boolean(bool value) { return add(Kind::boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return string(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return string(std::to_string(value)); }
  bool number_float(double /*value*/, std::string text) {
    std::replace(text.begin(), text.end(), ',', '.');  // It writes the locale's decimal point.
    return string(text);
  }
  bool string(const std::string& text) { return add(Kind::scalar, text); }
  bool start_object(std::size_t /*size*/) { return add(Kind::object, ""); }
  bool start_array(std::size_t /*size*/) { return add(Kind::list, ""); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    key_ = name;
    return true;
  }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                          const std::exception& /*error*/) {
    return false;
  }

 private:
  bool add(Kind kind, const std::string& text) {
    Json& value = open_.empty() ? root : open_.back()->items_.emplace_back();
    value.kind_ = kind;
    value.key_ = std::exchange(key_, "");
    value.text_ = text;
    if (kind == Kind::list || kind == Kind::object) open_.push_back(&value);
    return open_.size() < 64;
  }

  std::vector<Json*> open_;
  std::string key_;
};

Json Json::parse(std::string_view text) {
  Builder builder;
  if (!nlohmann::json::sax_parse(text.begin(), text.end(), &builder)) {
    throw Trouble("the reply is not JSON");
  }
  return std::move(builder.root);
}

void Json::refuse(const std::string& wanted) const {
  throw Trouble((key_.empty() ? "a value" : "'" + key_ + "'") + " in the reply is not " + wanted);
}

bool Json::has(std::string_view key) const {
  return kind_ == Kind::object && std::any_of(items_.begin(), items_.end(), [&](const Json& item) {
           return item.key_ == key && item.kind_ != Kind::null;
         });
}

const Json& Json::operator[](std::string_view key) const {
  for (const Json& member : members()) {
    if (member.key_ == key) return member;
  }
  throw Trouble("the reply lacks '" + std::string(key) + "'");
}

const Json& Json::at(std::size_t index) const {
  if (index >= items().size()) refuse("long enough");
  return items_[index];
}

const std::vector<Json>& Json::items() const {
  if (kind_ != Kind::list) refuse("a list");
  return items_;
}

const std::vector<Json>& Json::members() const {
  if (kind_ != Kind::object) refuse("an object");
  return items_;
}

const std::string& Json::text() const {
  if (kind_ != Kind::scalar) refuse("text or a number");
  return text_;
}

Decimal Json::decimal() const {
  const auto value = Decimal::parse(text());
  if (!value) refuse("a number");
  return *value;
}

Decimal Json::amount() const {
  const Decimal value = decimal();
  if (value < Decimal()) refuse("0 or more");
  return value;
}

double Json::number() const {
  double value = 0;
  const auto read = std::from_chars(text().data(), text_.data() + text_.size(), value);
  if (read.ec != std::errc() || *read.ptr != '\0' || !std::isfinite(value)) refuse("a number");
  return value;
}

std::int64_t Json::integer() const {
  std::int64_t value = 0;
  const auto read = std::from_chars(text().data(), text_.data() + text_.size(), value);
  if (read.ec != std::errc() || *read.ptr != '\0') refuse("a whole number");
  return value;
}

bool Json::boolean() const {
  if (kind_ != Kind::boolean) refuse("true or false");
  return text_ == "true";
}

}  // namespace envrack::live
