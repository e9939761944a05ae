// The values behind kit/pack.hpp. Each is two vectors, so that a long chain of dependent operations
// still keeps a CPU busy, and so that it is passed in memory whatever its caller is compiled for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "x86.hpp"

namespace envrack::detail {

template <class T, class Cpu>
struct Values;

template <class Cpu>
struct alignas(sizeof(typename Cpu::Flags)) Mask {
  using Flags = typename Cpu::Flags;
  using Real = Values<double, Cpu>;
  using Whole = Values<std::int64_t, Cpu>;

  Flags low, high;

  Mask() = default;
  Mask(const Flags& first, const Flags& second) : low(first), high(second) {}
  Mask(const Mask& other) : low(other.low), high(other.high) {}
  Mask& operator=(const Mask& other) {
    low = other.low;
    high = other.high;
    return *this;
  }

  static Mask of(unsigned bits) {
    Mask out;
    Cpu::from_bits(out.low, bits);
    Cpu::from_bits(out.high, bits >> Cpu::width);
    return out;
  }
  friend unsigned bits_of(const Mask& mask) {
    unsigned first = 0;
    unsigned second = 0;
    Cpu::to_bits(first, mask.low);
    Cpu::to_bits(second, mask.high);
    return first | second << Cpu::width;
  }

  friend Mask operator&&(const Mask& a, const Mask& b) {
    return {Flags(a.low & b.low), Flags(a.high & b.high)};
  }
  friend Mask operator||(const Mask& a, const Mask& b) {
    return {Flags(a.low | b.low), Flags(a.high | b.high)};
  }
  friend Mask operator!(const Mask& a) { return {Flags(~a.low), Flags(~a.high)}; }

  friend bool any(const Mask& mask) {
    unsigned bits = 0;
    Cpu::to_bits(bits, Flags(mask.low | mask.high));
    return bits != 0;
  }
  friend bool all(const Mask& mask) { return !any(!mask); }

  friend Whole one_if(const Mask& mask) {
    Whole out;
    Cpu::count(out.low, mask.low);
    Cpu::count(out.high, mask.high);
    return out;
  }
  friend Real choose(const Mask& mask, const Real& yes, const Real& no) {
    return mask.pick(yes, no);
  }
  friend Whole choose(const Mask& mask, const Whole& yes, const Whole& no) {
    return mask.pick(yes, no);
  }

 private:
  template <class V>
  V pick(const V& yes, const V& no) const {
    V out;
    Cpu::choose(out.low, low, yes.low, no.low);
    Cpu::choose(out.high, high, yes.high, no.high);
    return out;
  }
};

template <class T, class Cpu>
struct alignas(sizeof(typename Cpu::Reals)) Values {
  static constexpr bool real = std::is_same_v<T, double>;
  using Vector = std::conditional_t<real, typename Cpu::Reals, typename Cpu::Wholes>;

  Vector low, high;

  Values() = default;
  explicit(!real) Values(T value) {
    Cpu::fill(low, value);
    high = low;
  }
  // Copied vector by vector, a pack stays in registers even within a large struct.
  Values(const Values& other) : low(other.low), high(other.high) {}
  Values& operator=(const Values& other) {
    low = other.low;
    high = other.high;
    return *this;
  }

#define ENVRACK_DETAIL_ARITHMETIC(sign)                           \
  friend Values operator sign(const Values& a, const Values& b) { \
    Values out;                                                   \
    out.low = a.low sign b.low;                                   \
    out.high = a.high sign b.high;                                \
    return out;                                                   \
  }
  ENVRACK_DETAIL_ARITHMETIC(+)
  ENVRACK_DETAIL_ARITHMETIC(-)
  ENVRACK_DETAIL_ARITHMETIC(*)
  ENVRACK_DETAIL_ARITHMETIC(/)
  ENVRACK_DETAIL_ARITHMETIC(&)
#undef ENVRACK_DETAIL_ARITHMETIC

  friend Values operator-(const Values& a) {
    Values out;
    out.low = -a.low;
    out.high = -a.high;
    return out;
  }

#define ENVRACK_DETAIL_BINARY(Result, name, operation)   \
  friend Result name(const Values& a, const Values& b) { \
    Result out;                                          \
    Cpu::operation(out.low, a.low, b.low);               \
    Cpu::operation(out.high, a.high, b.high);            \
    return out;                                          \
  }
  ENVRACK_DETAIL_BINARY(Mask<Cpu>, operator<, less)
  ENVRACK_DETAIL_BINARY(Mask<Cpu>, operator<=, at_most)
  ENVRACK_DETAIL_BINARY(Mask<Cpu>, operator==, equal)
  ENVRACK_DETAIL_BINARY(Mask<Cpu>, operator!=, unequal)
  ENVRACK_DETAIL_BINARY(Values, lesser, lesser)
  ENVRACK_DETAIL_BINARY(Values, greater, greater)
#undef ENVRACK_DETAIL_BINARY
  friend Mask<Cpu> operator>(const Values& a, const Values& b) { return b < a; }
  friend Mask<Cpu> operator>=(const Values& a, const Values& b) { return b <= a; }

#define ENVRACK_DETAIL_UNARY(name)      \
  friend Values name(const Values& a) { \
    Values out;                         \
    Cpu::name(out.low, a.low);          \
    Cpu::name(out.high, a.high);        \
    return out;                         \
  }
  ENVRACK_DETAIL_UNARY(abs)
  ENVRACK_DETAIL_UNARY(floor)
  ENVRACK_DETAIL_UNARY(ceil)
  ENVRACK_DETAIL_UNARY(sqrt)
#undef ENVRACK_DETAIL_UNARY
};

/// kit::OneLane explains the members.
template <class Cpu, bool inlines>
struct WidePack {
  static constexpr std::size_t width = 2 * Cpu::width;
  template <class T>
  using Of = Values<T, Cpu>;
  using Real = Of<double>;
  using Whole = Of<std::int64_t>;
  using Mask = detail::Mask<Cpu>;

  template <class Work>
  static void run(const Work& work) {
    if constexpr (inlines) {
      Cpu::run(work);
    } else {
      work();
    }
  }

  static Mask mask_of(unsigned bits) { return Mask::of(bits); }

  template <class T>
  static Of<T> load(const T* values) {
    using Unaligned [[gnu::vector_size(8 * Cpu::width), gnu::aligned(8)]] = T;
    Of<T> out;
    out.low = *reinterpret_cast<const Unaligned*>(values);
    out.high = *reinterpret_cast<const Unaligned*>(values + Cpu::width);
    return out;
  }
  template <class T>
  static void store(T* values, const Of<T>& pack) {
    using Unaligned [[gnu::vector_size(8 * Cpu::width), gnu::aligned(8)]] = T;
    *reinterpret_cast<Unaligned*>(values) = pack.low;
    *reinterpret_cast<Unaligned*>(values + Cpu::width) = pack.high;
  }

  template <class T>
  static T get(const Of<T>& pack, std::size_t lane) {
    return reinterpret_cast<const T*>(&pack)[lane];
  }
  template <class T>
  static void set(Of<T>& pack, std::size_t lane, std::type_identity_t<T> value) {
    reinterpret_cast<T*>(&pack)[lane] = value;
  }

  template <class At>
  static auto gather(const At& at) {
    Of<std::remove_cvref_t<decltype(*at(0))>> out;
    Cpu::gather(at, out.low);
    Cpu::gather(later(at), out.high);
    return out;
  }
  template <class T, class At>
  static void gather_four(const At& at, Of<T>& a, Of<T>& b, Of<T>& c, Of<T>& d) {
    Cpu::gather_four(at, a.low, b.low, c.low, d.low);
    Cpu::gather_four(later(at), a.high, b.high, c.high, d.high);
  }
  template <class T, class At>
  static void scatter_four(const At& at, const Of<T>& a, const Of<T>& b, const Of<T>& c,
                           const Of<T>& d) {
    Cpu::scatter_four(at, a.low, b.low, c.low, d.low);
    Cpu::scatter_four(later(at), a.high, b.high, c.high, d.high);
  }

 private:
  template <class At>
  static auto later(const At& at) {
    return [&at](std::size_t lane) { return at(lane + Cpu::width); };
  }
};

}  // namespace envrack::detail
