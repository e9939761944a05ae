// What can go wrong with a venue, by what may be done next.
#pragma once

#include <stdexcept>
#include <string>

namespace envrack::live {

/// No usable answer came. A read may be tried again; an order may or may not have arrived.
class Trouble : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request is known to have had no effect, for a reason that may pass, such as a rate limit.
class TurnedAway : public Trouble {
 public:
  using Trouble::Trouble;
};

/// Trading must stop until a person has looked.
class Halt : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request had no effect, and neither will the next: a ban, or keys that are not accepted.
class Barred : public Halt {
 public:
  using Halt::Halt;
};

/// The venue read the request and said no. It halts unless the request was an order.
class Declined : public Halt {
 public:
  using Halt::Halt;
};

}  // namespace envrack::live
