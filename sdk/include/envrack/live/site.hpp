// Where requests may go.
#pragma once

#include <string>
#include <vector>

namespace envrack::live {

/// The address of an API.
struct Site {
  std::string url;     // With no slash at its end.
  std::string host;    // In lower case.
  std::string origin;  // The host and its port, which share a rate limit.
  bool loopback = false;

  /// Refuses anything but HTTPS, or HTTP on loopback, blaming `base_url`.
  static Site at(const std::string& url);
};

/// Percent-encodes all but letters, digits and -._~
std::string url_encoded(const std::string& text);

}  // namespace envrack::live
