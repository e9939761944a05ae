// Plays a pack of lanes at once, with code that reads as if it played one.
//
//   for_each_pack(lanes, [&]<class Pack>(Pack, std::size_t first) {
//     const typename Pack::Real stock = Pack::load(lanes[stock_] + first);
//     const typename Pack::Mask low = stock < 10.0;
//     if (any(low)) Pack::store(lanes[stock_] + first, choose(low, stock + 50.0, stock));
//   });
//
// A Real has + - * /, comparisons and the functions of elementwise.hpp, and a double turns into
// one. A Whole has + - * &, comparisons and `choose`; write Whole(1) for a constant. A Mask has
// && || and !. Every lane gets the bits that it would get alone, so a test such as `any(low)` may
// only skip work that would change nothing. This header is slow to compile.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../lanes.hpp"
#include "elementwise.hpp"

// Inlined whole, a large piece of work takes a sanitizer many minutes to compile.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define ENVRACK_DETAIL_PACKS_INLINE false
#else
#define ENVRACK_DETAIL_PACKS_INLINE true
#endif

#ifdef ENVRACK_DETAIL_WIDE_VECTORS
#include "../detail/wide_pack.hpp"
#endif

namespace envrack::kit {

/// The pack of one lane. Every pack has these members; T is double or std::int64_t.
struct OneLane {
  static constexpr std::size_t width = 1;
  template <class T>
  using Of = T;
  using Real = double;
  using Whole = std::int64_t;
  using Mask = bool;

  /// Calls `work()` as a function of its own, into which all that it calls is inlined. Wrap a large
  /// or rare piece in it, so that it is compiled once and apart.
  template <class Work>
  static void run(const Work& work) {
    if constexpr (ENVRACK_DETAIL_PACKS_INLINE) {
      run_vectorised(ENVRACK_VECTORS_BASELINE, work);
    } else {
      work();
    }
  }

  /// Bit i stands for lane i, as in `bits_of`. Higher bits are ignored.
  static Mask mask_of(unsigned bits) { return (bits & 1U) != 0; }

  /// From and to `width` neighbouring values.
  template <class T>
  static T load(const T* values) {
    return *values;
  }
  template <class T>
  static void store(T* values, const T& pack) {
    *values = pack;
  }

  /// One lane's value. These are slow: keep them for what is rare.
  template <class T>
  static T get(const T& pack, std::size_t /*lane*/) {
    return pack;
  }
  template <class T>
  static void set(T& pack, std::size_t /*lane*/, std::type_identity_t<T> value) {
    pack = value;
  }

  /// Takes each lane's value from the address `at(lane)`.
  template <class At>
  static auto gather(const At& at) {
    return *at(0);
  }
  /// Likewise four values that lie side by side, which costs little more than one.
  template <class T, class At>
  static void gather_four(const At& at, T& a, T& b, T& c, T& d) {
    const T* values = at(0);
    a = values[0], b = values[1], c = values[2], d = values[3];
  }
  template <class T, class At>
  static void scatter_four(const At& at, const T& a, const T& b, const T& c, const T& d) {
    T* values = at(0);
    values[0] = a, values[1] = b, values[2] = c, values[3] = d;
  }
};

// Packs of 8 and of 16 lanes. Name them only to keep working memory for each kind of pack. Where
// the build has no wide vectors, as for ARM and Windows, both are OneLane.
#ifdef ENVRACK_DETAIL_WIDE_VECTORS
using Avx2Pack = detail::WidePack<detail::Avx2, ENVRACK_DETAIL_PACKS_INLINE>;
using Avx512Pack = detail::WidePack<detail::Avx512, ENVRACK_DETAIL_PACKS_INLINE>;
#else
using Avx2Pack = OneLane;
using Avx512Pack = OneLane;
#endif

/// Bit i is set where the mask is set in lane i.
inline unsigned bits_of(bool mask) { return mask ? 1 : 0; }

/// Calls `visit(lane)` for each lane of a pack in which the mask is set.
template <class Mask, class Visit>
void for_each_set(const Mask& mask, const Visit& visit) {
  for (unsigned bits = bits_of(mask); bits != 0; bits &= bits - 1) {
    visit(static_cast<std::size_t>(std::countr_zero(bits)));
  }
}

/// Takes `count` neighbouring values for each lane, from the address `from(lane)`, into `place(0)`
/// to `place(count - 1)`, which are references to packs.
template <class Pack, class From, class Place>
void gather_each(const From& from, std::size_t count, const Place& place) {
  std::size_t next = 0;
  const auto at = [&](std::size_t lane) { return from(lane) + next; };
  for (; next + 4 <= count; next += 4) {
    Pack::gather_four(at, place(next), place(next + 1), place(next + 2), place(next + 3));
  }
  for (; next < count; ++next) place(next) = Pack::gather(at);
}

/// The same for a signal. `values` points to those of the pack's first lane.
template <class Pack, class T, class Place>
void load_each(const T* values, std::size_t count, const Place& place) {
  if (count == 1) {
    place(0) = Pack::load(values);
  } else {
    gather_each<Pack>([&](std::size_t lane) { return values + lane * count; }, count, place);
  }
}

/// The reverse of `load_each`.
template <class Pack, class T, class Place>
void store_each(T* values, std::size_t count, const Place& place) {
  if (count == 1) return Pack::store(values, place(0));
  std::size_t next = 0;
  const auto at = [&](std::size_t lane) { return values + lane * count + next; };
  for (; next + 4 <= count; next += 4) {
    Pack::scatter_four(at, place(next), place(next + 1), place(next + 2), place(next + 3));
  }
  for (; next < count; ++next) {
    const auto& pack = place(next);
    for (std::size_t lane = 0; lane < Pack::width; ++lane) *at(lane) = Pack::get(pack, lane);
  }
}

/// Calls `body(Pack{}, first, end)` for as many lanes as fill the widest packs that the CPU has,
/// and then with OneLane for the rest. `body` should do its work within `Pack::run`.
template <class Body>
void split_into_packs(const Lanes& lanes, const Body& body) {
  std::size_t first = lanes.first();
  const std::size_t end = first + lanes.size();
  const auto take = [&]<class Pack>(Pack pack) {
    const std::size_t stop = end - (end - first) % Pack::width;
    if (stop > first) body(pack, first, stop);
    first = stop;
  };
  if (lanes.raw().vectors >= ENVRACK_VECTORS_AVX512) take(Avx512Pack{});
  if (lanes.raw().vectors >= ENVRACK_VECTORS_AVX2) take(Avx2Pack{});
  take(OneLane{});
}

/// Calls `body(Pack{}, first)` for each pack, in order.
template <class Body>
void for_each_pack(const Lanes& lanes, const Body& body) {
  split_into_packs(lanes, [&]<class Pack>(Pack pack, std::size_t first, std::size_t end) {
    Pack::run([&body, pack, first, end] {
      for (std::size_t lane = first; lane < end; lane += Pack::width) body(pack, lane);
    });
  });
}

}  // namespace envrack::kit
