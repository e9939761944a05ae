#include <envrack/live/client.hpp>

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <envrack/error.hpp>
#include <envrack/kit/text.hpp>
#include <envrack/kit/time.hpp>
#include <mutex>
#include <thread>

namespace envrack::live {
namespace {

using namespace std::chrono_literals;
using kit::concat;

constexpr std::size_t longest_reply = std::size_t{64} << 20U;

/// Venues count by address or by key, so all of a process's clients heed one limit.
struct Limit {
  SteadyClock::time_point until{};
  bool banned = false;
};

Limit update_limit(const Site& site, Limit longer = {}) {
  static std::mutex mutex;
  static std::map<std::string, Limit> limits;
  const std::lock_guard lock(mutex);
  Limit& limit = limits[site.origin];
  if (longer.until > limit.until || longer.banned) limit = longer;
  return limit;
}

std::string seconds_in(Duration length) {
  return concat(std::chrono::ceil<std::chrono::seconds>(length).count(), "s");
}

Duration wait_asked_by(const HttpReply& reply, Duration otherwise) {
  if (const std::int64_t seconds = reply.header_number("retry-after"); seconds >= 0) {
    return std::chrono::seconds(seconds);
  }
  const std::int64_t reset = reply.header_number("x-ratelimit-reset");
  if (reset < 0 || reply.date() == 0) return otherwise;
  return Duration(std::max<std::int64_t>(reset * kit::second - reply.date(), 0));
}

std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t size, void* reply) noexcept {
  std::string& body = static_cast<HttpReply*>(reply)->body;
  if (body.size() + size > longest_reply) return 0;
  body.append(bytes, size);
  return size;
}

std::size_t take_header(char* bytes, std::size_t /*one*/, std::size_t size, void* reply) noexcept {
  const std::string line(bytes, size);
  const std::size_t colon = line.find(':');
  if (colon == std::string::npos) return size;
  std::string value = line.substr(colon + 1);
  value.erase(0, value.find_first_not_of(" \t"));
  value.erase(value.find_last_not_of(" \t\r\n") + 1);
  static_cast<HttpReply*>(reply)->headers[kit::lower_case(line.substr(0, colon))] = value;
  return size;
}

int ask_to_stop(void* caller, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                curl_off_t /*unused*/) noexcept {
  return static_cast<Caller*>(caller)->cancelled() ? 1 : 0;
}

/// A libcurl that came in a wheel would look only where its builder's system keeps them.
const char* file_of_authorities() {
  const char* named = std::getenv("SSL_CERT_FILE");
  if (named != nullptr && *named != '\0') return named;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt",                 // Debian, Arch
                           "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
                           "/etc/ssl/ca-bundle.pem",                             // SUSE
                           "/etc/ssl/cert.pem"}) {                               // Alpine
    if (access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

bool never_connected(CURLcode code) {
  return code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY ||
         code == CURLE_COULDNT_CONNECT || code == CURLE_SSL_CONNECT_ERROR;
}

}  // namespace

std::string query_text(const Query& query) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : query) parts.push_back(concat(name, "=", url_encoded(value)));
  return kit::join(parts, "&");
}

std::int64_t HttpReply::header_number(const std::string& header) const {
  const auto found = headers.find(header);
  if (found == headers.end()) return -1;
  std::uint32_t value = 0;
  const std::string& text = found->second;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
  return read.ec == std::errc() && *read.ptr == '\0' ? std::int64_t{value} : -1;
}

std::int64_t HttpReply::date() const {
  const auto found = headers.find("date");
  const std::int64_t seconds =
      found != headers.end() ? curl_getdate(found->second.c_str(), nullptr) : 0;
  return seconds > 0 && seconds <= UINT32_MAX ? seconds * kit::second : 0;
}

Client::Client(Timing given) : timing(given), curl_(nullptr, curl_easy_cleanup) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started == CURLE_OK) curl_.reset(curl_easy_init());
  if (!curl_) throw Halt("libcurl could not start");
}

std::string Client::read_key(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string key = value != nullptr ? value : "";
  if (key.empty()) {
    throw Refusal(
        concat(variable, " is not set; keys come from the environment, and from nowhere else"));
  }
  if (std::any_of(key.begin(), key.end(), [](char c) { return c <= ' ' || c > '~'; })) {
    throw Refusal(concat(variable, " holds a space, a line break or another character that no key ",
                         "has; copy it again"));
  }
  return secrets_.emplace_back(key);
}

std::string Client::redact(std::string text) const {
  for (const std::string& secret : secrets_) {
    for (std::size_t at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + 3)) {
      text.replace(at, secret.size(), "***");
    }
  }
  text.resize(std::min<std::size_t>(text.size(), 300));
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

HttpReply Client::transfer(const Site& site, const HttpRequest& request) {
  CURL* curl = curl_.get();
  curl_easy_reset(curl);
  const auto set = [curl](CURLoption option, auto value) {
    if (curl_easy_setopt(curl, option, value) != CURLE_OK) {
      throw Barred(concat("this libcurl lacks option ", static_cast<int>(option)));
    }
  };
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                             curl_slist_free_all);
  for (const std::string& line : request.headers) curl_slist_append(headers.get(), line.c_str());
  const std::string url =
      concat(site.url, request.path, request.query.empty() ? "" : "?", request.query);
  HttpReply reply;
  Duration timeout = timing.timeout;
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "envrack");
  set(CURLOPT_SSL_VERIFYPEER, 1L);
  set(CURLOPT_SSL_VERIFYHOST, 2L);
  if (const char* authorities = file_of_authorities()) set(CURLOPT_CAINFO, authorities);
  set(CURLOPT_FOLLOWLOCATION, 0L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEFUNCTION, take_body);
  set(CURLOPT_WRITEDATA, &reply);
  set(CURLOPT_HEADERFUNCTION, take_header);
  set(CURLOPT_HEADERDATA, &reply);
  if (site.loopback) set(CURLOPT_NOPROXY, "*");  // A proxy would see the keys in the clear.
  // libcurl sends a request again by itself if a reused connection dies or HTTP/2 refuses a stream.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  if (request.method == "POST") set(CURLOPT_POSTFIELDS, request.body.c_str());
  if (request.is_order()) {
    set(CURLOPT_FRESH_CONNECT, 1L);
    set(CURLOPT_FORBID_REUSE, 1L);
  } else {
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    timeout = std::min(timeout, std::max<Duration>(deadline_ - SteadyClock::now(), 1s));
    if (caller.cancelled) {
      set(CURLOPT_XFERINFOFUNCTION, ask_to_stop);
      set(CURLOPT_XFERINFODATA, &caller);
      set(CURLOPT_NOPROGRESS, 0L);
    }
  }
  set(CURLOPT_TIMEOUT_MS,
      static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count()));

  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_ABORTED_BY_CALLBACK) throw Cancelled("interrupted");
  const std::string fault =
      concat(request.method, " ", site.origin, request.path, ": ", curl_easy_strerror(code));
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    throw Barred(fault + "; its certificate cannot be verified, so nothing was sent");
  }
  if (code == CURLE_SSL_CACERT_BADFILE) {
    throw Barred(fault + "; set SSL_CERT_FILE to this system's file of trusted certificates");
  }
  if (never_connected(code)) throw TurnedAway(fault);
  if (code != CURLE_OK) throw Trouble(fault);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

void Client::respect_limit(const Site& site, bool may_wait) {
  const Limit limit = update_limit(site);
  const Duration wait = limit.until - SteadyClock::now();
  if (wait <= 0s) return;
  if (limit.banned) {
    throw Barred(concat(site.host, " has banned this address for another ", seconds_in(wait)));
  }
  if (!may_wait) return;
  if (wait > excusable_) {
    throw Halt(concat(site.host, " keeps limiting the rate of requests, and asks for another ",
                      seconds_in(wait), "; see what else uses this address or these keys"));
  }
  if (wait > 2s) notice(concat("waiting ", seconds_in(wait), " for the rate limit of ", site.host));
  sleep(wait);
  excusable_ -= wait;
  if (deadline_ != SteadyClock::time_point::max()) deadline_ += wait;
}

HttpReply Client::send(const Site& site, const HttpRequest& request) {
  respect_limit(site, !request.is_order());
  HttpReply reply = transfer(site, request);
  const std::string answer =
      concat(request.method, " ", site.origin, request.path, ": HTTP ", reply.status);
  if (reply.status == 418) {
    const Duration length = wait_asked_by(reply, 2min);
    update_limit(site, {SteadyClock::now() + length, true});
    throw Barred(concat(answer, ", a ban of this address for ", seconds_in(length),
                        " after too many requests; wait that long, and see what else uses it"));
  }
  if (reply.status == 429) {
    pause(site, wait_asked_by(reply, request.wants_429 ? 0s : 10s));
    if (request.wants_429) return reply;
    throw TurnedAway(answer + ", too many requests");
  }
  if (reply.header_number("x-ratelimit-remaining") == 0) pause(site, wait_asked_by(reply, 10s));
  if (reply.status / 100 == 3) throw Trouble(answer + ", a redirect, which is never followed");
  if (!reply.ok() && (reply.status / 100 != 4 || reply.status == 408)) throw Trouble(answer);
  return reply;
}

void Client::pause(const Site& site, Duration length) {
  update_limit(site, {SteadyClock::now() + length});
}

void Client::retry(const std::function<void()>& work) {
  started_ = SteadyClock::now();
  deadline_ = started_ + timing.patience;
  excusable_ = timing.patience * 9;  // By default 3 minutes: venues count by the minute.
  bool told = false;
  for (Duration delay = 5ms;; delay = std::min<Duration>(delay * 2, 1s)) {
    try {
      return work();
    } catch (const Trouble& trouble) {
      if (SteadyClock::now() >= deadline_) {
        throw Halt(concat("gave up after ", kit::format_duration(timing.patience.count()),
                          " of trying: ", trouble.what()));
      }
      if (SteadyClock::now() - started_ > 2s && !std::exchange(told, true)) {
        notice(concat("still trying: ", trouble.what()));
      }
    }
    sleep(std::min<Duration>(delay, deadline_ - SteadyClock::now()));
  }
}

void Client::extend_retries(Duration length) { deadline_ = std::max(deadline_, started_ + length); }

void Client::sleep(Duration length) const {
  const auto until = SteadyClock::now() + length;
  do {
    if (caller.cancelled && caller.cancelled()) throw Cancelled("interrupted");
    std::this_thread::sleep_until(std::min(until, SteadyClock::now() + 50ms));
  } while (SteadyClock::now() < until);
}

void Client::notice(const std::string& text) const {
  if (caller.notice) caller.notice(text);
}

}  // namespace envrack::live
