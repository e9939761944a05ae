// Signs requests with any of Binance's three types of key.
#pragma once

#include <openssl/evp.h>

#include <envrack/live/client.hpp>
#include <memory>
#include <string>

namespace envrack::live::binance {

class Signer {
 public:
  /// BINANCE_API_SECRET holds an Ed25519 or RSA private key as PEM, or else an HMAC secret.
  explicit Signer(Client& client);

  /// As a query's value, so already percent-encoded.
  std::string signature_of(const std::string& text) const;

 private:
  std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key_{nullptr, EVP_PKEY_free};
  int type_ = EVP_PKEY_HMAC;
};

}  // namespace envrack::live::binance
