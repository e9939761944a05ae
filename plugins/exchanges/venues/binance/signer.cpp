#include "signer.hpp"

#include <openssl/pem.h>

#include <cstdlib>
#include <envrack/error.hpp>
#include <envrack/kit/text.hpp>
#include <vector>

namespace envrack::live::binance {
namespace {

constexpr const char* secret_variable = "BINANCE_API_SECRET";

const unsigned char* bytes_of(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

EVP_PKEY* read_private_key(std::string pem) {
  // A file of variables holds each on one line.
  for (std::size_t at = 0; (at = pem.find("\\n", at)) != std::string::npos;)
    pem.replace(at, 2, "\n");
  const std::unique_ptr<BIO, int (*)(BIO*)> text(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };  // Or OpenSSL prompts.
  return PEM_read_bio_PrivateKey(text.get(), nullptr, no_passphrase, nullptr);
}

std::string in_hexadecimal(const std::vector<unsigned char>& bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes)
    text += kit::concat(digits[byte >> 4U], digits[byte & 15U]);
  return text;
}

std::string in_base64(const std::vector<unsigned char>& bytes) {
  std::vector<unsigned char> text(bytes.size() * 2 + 8);
  const int length = EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {text.begin(), text.begin() + length};
}

}  // namespace

Signer::Signer(Client& client) {
  const char* given = std::getenv(secret_variable);
  if (given == nullptr || std::string_view(given).find("-----BEGIN") == std::string_view::npos) {
    const std::string secret = client.read_key(secret_variable);
    key_.reset(
        EVP_PKEY_new_raw_private_key(EVP_PKEY_HMAC, nullptr, bytes_of(secret), secret.size()));
    if (!key_) throw Halt("OpenSSL could not make a key");
    return;
  }
  key_.reset(read_private_key(given));
  type_ = key_ ? EVP_PKEY_id(key_.get()) : EVP_PKEY_NONE;
  if (type_ != EVP_PKEY_ED25519 && type_ != EVP_PKEY_RSA) {
    throw Refusal(kit::concat(secret_variable, " is no Ed25519 or RSA private key; give the whole ",
                              "text of its PEM file, without a passphrase"));
  }
}

std::string Signer::signature_of(const std::string& text) const {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  const EVP_MD* digest = type_ == EVP_PKEY_ED25519 ? nullptr : EVP_sha256();
  std::size_t length = 0;
  const auto sign = [&](unsigned char* into) {
    return EVP_DigestSign(context.get(), into, &length, bytes_of(text), text.size()) == 1;
  };
  const bool ready = context &&
                     EVP_DigestSignInit(context.get(), nullptr, digest, nullptr, key_.get()) == 1 &&
                     sign(nullptr);
  std::vector<unsigned char> signature(length);
  if (!ready || !sign(signature.data())) throw Barred("OpenSSL could not sign the request");
  signature.resize(length);
  return type_ == EVP_PKEY_HMAC ? in_hexadecimal(signature) : url_encoded(in_base64(signature));
}

}  // namespace envrack::live::binance
