// The host's errors. A message says where, why and what to do.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include <envrack/base.h>

namespace envrack::host {

/// Messages quote users' files, so each is made printable, and a very long one loses its middle.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string_view message);
};

/// The user's arguments, manifest, data or actions are at fault.
class InputError : public Error {
 public:
  using Error::Error;
};

/// An action was refused before any lane moved.
class ActionError : public InputError {
 public:
  using InputError::InputError;
};

/// A lane was asked to go on with no episode under way.
class ResetNeeded : public InputError {
 public:
  using InputError::InputError;
};

/// A component or the machine failed.
class Failure : public Error {
 public:
  using Error::Error;
};

/// The caller asked to stop.
class Interrupted : public Error {
 public:
  using Error::Error;
};

/// Writes control characters, but for line feeds and tabs, as \u001b and so on, so that the text
/// cannot drive a terminal. JSON keeps its meaning.
std::string printable(std::string_view text);

/// Throws the error that matches a component's status.
[[noreturn]] void throw_status(envrack_status status, const std::string& message);

}  // namespace envrack::host
