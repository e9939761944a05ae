// Where requests may go, and the keys that go with them.
#pragma once

#include <string>
#include <vector>

namespace envrack::live {

struct Site {
  std::string url;     // With no slash at its end.
  std::string host;    // In lower case.
  std::string origin;  // The host and its port, which share a rate limit.
  bool loopback = false;

  /// Refuses anything but HTTPS, or HTTP on loopback, blaming `base_url`.
  static Site at(const std::string& url);
};

/// A key from the environment. Refuses one that is missing or could not be a header's value.
std::string key_from(const char* variable);

/// Percent-encodes all but letters, digits and -._~
std::string url_encoded(const std::string& text);

}  // namespace envrack::live
