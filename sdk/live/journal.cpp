#include "journal.hpp"

#include <envrack/random.h>
#include <envrack/trading/contract.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <envrack/error.hpp>
#include <envrack/kit/json_writer.hpp>
#include <envrack/kit/time.hpp>
#include <system_error>

namespace envrack::live {
namespace {

using kit::concat;
using kit::JsonWriter;

constexpr std::int64_t format = 1;
constexpr std::string_view header_start = R"({"envrack_journal":)";

std::string last_error() { return std::generic_category().message(errno); }

/// The stored fields, for reading and writing alike. Changing them needs a new `format`.
template <class Order, class Visit>
void each_order_field(Order& order, const Visit& visit) {
  visit("id", order.ticket.id);
  visit("legs", order.ticket.legs);
  visit("buys", order.ticket.buys);
  visit("quantity", order.ticket.quantity);
  visit("limit", order.ticket.limit);
  visit("stop", order.ticket.stop);
  visit("display", order.ticket.display);
  visit("on_close", order.ticket.on_close);
  visit("lifetime", order.ticket.lifetime);
  visit("sent_at", order.ticket.sent_at);
  visit("filled", order.ticket.booked.filled);
  visit("value", order.ticket.booked.value);
  visit("asset_fee", order.ticket.booked.asset_fee);
  visit("cash_fee", order.ticket.booked.cash_fee);
  visit("cause", order.cause);
  visit("acknowledged", order.acknowledged);
  visit("is_target", order.is_target);
  visit("cancelling", order.cancelling);
  visit("unit_cost", order.unit_cost);
  visit("stop_loss", order.stop_loss);
  visit("take_profit", order.take_profit);
}

template <class AnyBook, class Visit>
void each_book_field(AnyBook& book, const Visit& visit) {
  visit("cash", book.cash);
  visit("position", book.position);
  visit("untouched", book.untouched);
  visit("fee_allowance", book.fee_allowance);
  visit("entry_price", book.entry_price);
  visit("opened_at", book.opened_at);
  visit("stop_level", book.stop_level);
  visit("target_level", book.target_level);
  visit("ruined", book.ruined);
  visit("acted_at", book.acted_at);
  visit("gates", book.gates);
  visit("orders", book.orders);
}

struct Writer {
  JsonWriter& json;

  template <class T>
  void operator()(const char* name, const T& value) const {
    json.field(name, value);
  }
  void operator()(const char* name, const Decimal& value) const { json.field(name, value.text()); }
  void operator()(const char* name, const std::vector<std::string>& texts) const {
    json.key(name).open('[');
    for (const std::string& text : texts) json.value(text);
    json.close(']');
  }
  void operator()(const char* name, const std::map<std::string, double>& numbers) const {
    json.key(name).open('{');
    for (const auto& [key, number] : numbers) json.field(key, number);
    json.close('}');
  }
  void operator()(const char* name, const std::vector<Working>& orders) const {
    json.key(name).open('[');
    for (const Working& order : orders) {
      json.open('{');
      each_order_field(order, *this);
      json.close('}');
    }
    json.close(']');
  }
};

struct Reader {
  const Json& json;

  void operator()(const char* name, std::string& value) const { value = json[name].text(); }
  void operator()(const char* name, bool& value) const { value = json[name].boolean(); }
  void operator()(const char* name, double& value) const { value = json[name].number(); }
  void operator()(const char* name, std::int64_t& value) const { value = json[name].integer(); }
  void operator()(const char* name, Decimal& value) const { value = json[name].decimal(); }
  void operator()(const char* name, std::vector<std::string>& texts) const {
    for (const Json& item : json[name].items()) texts.push_back(item.text());
  }
  void operator()(const char* name, std::map<std::string, double>& numbers) const {
    for (const Json& member : json[name].members()) numbers[member.key()] = member.number();
  }
  void operator()(const char* name, std::vector<Working>& orders) const {
    for (const Json& item : json[name].items())
      each_order_field(orders.emplace_back(), Reader{item});
  }
};

std::string header_of(const Identity& identity) {
  JsonWriter json;
  json.open('{').field("envrack_journal", format).field("venue", identity.venue);
  json.field("symbol", identity.symbol).field("real_money", identity.real_money);
  return json.field("capital", identity.capital.text()).close('}').text();
}

bool write_all(int file, std::string_view bytes, std::size_t at) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(at));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(written));
    at += static_cast<std::size_t>(written);
  }
  return true;
}

}  // namespace

std::int64_t Working::id() const {
  if (is_exit()) return 0;
  std::uint64_t hash = 0;
  for (const char letter : ticket.id) hash = envrack_mix(hash, static_cast<unsigned char>(letter));
  return ENVRACK_FIRST_VENUE_ID + static_cast<std::int64_t>(hash >> 16U);  // Exact as a double.
}

Journal::File::~File() {
  if (descriptor >= 0) close(descriptor);
}

Journal::Journal(std::string path, Identity identity)
    : path_(std::move(path)),
      identity_(std::move(identity)),
      file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  struct stat status {};
  if (file_.descriptor < 0 || fstat(file_.descriptor, &status) != 0) {
    refuse("cannot be opened: " + last_error());
  }
  if (!S_ISREG(status.st_mode)) refuse("is not a plain file; name one");
  if (flock(file_.descriptor, LOCK_EX | LOCK_NB) != 0) {
    refuse(errno == EWOULDBLOCK ? "is in use by another run; stop or close that one first"
                                : "cannot be locked: " + last_error());
  }
  std::string text;
  std::string block(1U << 16U, '\0');
  for (ssize_t size = 0; (size = read(file_.descriptor, block.data(), block.size())) != 0;) {
    if (size < 0 && errno != EINTR) refuse("cannot be read: " + last_error());
    if (size > 0) text.append(block, 0, static_cast<std::size_t>(size));
  }
  recover(text);
}

void Journal::refuse(const std::string& why) const {
  throw Refusal(concat("the journal ", path_, " ", why));
}

void Journal::check_header(const Json& header) const {
  if (const std::int64_t found = header["envrack_journal"].integer(); found != format) {
    refuse(concat("has format ", found, ", and this release reads ", format, "; upgrade envrack"));
  }
  const Identity owner{header["venue"].text(), header["symbol"].text(),
                       header["real_money"].boolean(), header["capital"].decimal()};
  if (header_of(owner) == header_of(identity_)) return;
  refuse(concat("belongs to ", owner.symbol, " on ", owner.venue, ", with a capital of ",
                owner.capital.text(), owner.real_money ? " in real" : " in test",
                " money; put those settings back, or name another journal"));
}

void Journal::recover(const std::string& text) {
  if (!text.starts_with(header_start) && !header_start.starts_with(text)) {
    refuse("is some other file, and was left alone; name another");
  }
  // A line with no end was being written in a crash, and nothing was done on the strength of it.
  const std::size_t end = text.rfind('\n');
  if (end == text.find('\n')) return;
  const std::size_t start = text.rfind('\n', end - 1) + 1;
  try {
    check_header(Json::parse(text.substr(0, text.find('\n'))));
    const Json line = Json::parse(text.substr(start, end - start));
    each_book_field(recovered_.emplace(), Reader{line});
  } catch (const Trouble&) {
    refuse(
        "is damaged in its first or last line; restore it, or settle the account by hand and "
        "name another");
  }
  length_ = end + 1;
}

void Journal::write(std::int64_t time, const std::string& what, const Book& book) {
  JsonWriter json;
  json.open('{').field("time", kit::format_time(time)).field("what", what);
  each_book_field(book, Writer{json});
  const bool first = length_ == 0;
  const std::string lines =
      concat(first ? header_of(identity_) + "\n" : "", json.close('}').text(), "\n");
  const int file = file_.descriptor;
  struct stat status {};
  if (failure_.empty() && fstat(file, &status) == 0 && status.st_nlink == 0) {
    failure_ = "it has been deleted or replaced";
  }
  if (failure_.empty() && (ftruncate(file, static_cast<off_t>(length_)) != 0 ||
                           !write_all(file, lines, length_) || fsync(file) != 0)) {
    failure_ = last_error();
  }
  if (!failure_.empty()) {
    throw Halt(concat("the journal ", path_, " cannot be written: ", failure_,
                      "; no order is sent without it"));
  }
  length_ += lines.size();
  if (!first) return;
  const File folder(open(path_.substr(0, path_.rfind('/') + 1).c_str(), O_RDONLY | O_CLOEXEC));
  fsync(folder.descriptor);  // So that the file's name survives a power cut too.
}

}  // namespace envrack::live
