#include <envrack/live/site.hpp>

#include <arpa/inet.h>
#include <curl/curl.h>

#include <envrack/error.hpp>
#include <envrack/kit/text.hpp>
#include <memory>

namespace envrack::live {
namespace {

using kit::concat;

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  std::string copy = text;
  curl_free(text);
  return copy;
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == 127;
  return host == "localhost" || host == "[::1]";
}

}  // namespace

Site Site::at(const std::string& url) {
  // The text is not quoted back, since it may hold a password.
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (url.find_first_of("@?#\\ ") != std::string::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    throw Refusal("base_url",
                  "write it like https://host or https://host:port/path, with no "
                  "user, password or query");
  }
  Site site;
  site.host = kit::lower_case(part_of(parsed.get(), CURLUPART_HOST));
  site.origin = concat(site.host, ":", part_of(parsed.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT));
  site.loopback = is_loopback(site.host);
  const std::string scheme = part_of(parsed.get(), CURLUPART_SCHEME);
  if (scheme != "https" && !(scheme == "http" && site.loopback)) {
    throw Refusal("base_url", "use https://; plain HTTP is only for loopback, such as 127.0.0.1");
  }
  site.url = part_of(parsed.get(), CURLUPART_URL);
  while (site.url.ends_with('/')) site.url.pop_back();
  return site;
}

std::string url_encoded(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

}  // namespace envrack::live
