// Compiles a piece of code once for each vector width, and picks one at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../lanes.h"

// MinGW does not align the stack for wide spills, so Windows builds stay at the baseline.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#define ENVRACK_DETAIL_WIDE_VECTORS 1
#endif

/// Put before a loop in which no iteration reads what another writes.
#if defined(__clang__)
#define ENVRACK_INDEPENDENT _Pragma("clang loop interleave_count(1)")
#elif defined(__GNUC__)
#define ENVRACK_INDEPENDENT _Pragma("GCC ivdep")
#else
#define ENVRACK_INDEPENDENT
#endif

#ifdef ENVRACK_DETAIL_WIDE_VECTORS
namespace envrack::detail {

template <class Work>
[[gnu::flatten, gnu::noinline]] void run_baseline(Work work) {
  work();
}

template <class Work>
[[gnu::target("avx2"), gnu::flatten, gnu::noinline]] void run_avx2(Work work) {
  work();
}

template <class Work>
[[gnu::target("avx512f,avx512dq,avx512vl,avx512bw"), gnu::flatten, gnu::noinline]] void run_avx512(
    Work work) {
  work();
}

}  // namespace envrack::detail
#endif

namespace envrack::kit {

/// Asks the CPU for memory that is about to be read. It changes no result.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
  __asm__ volatile("");  // Or GCC drops each call of a function that does nothing but prefetch.
#endif
}

template <std::size_t bytes>
using VectorBytes = std::integral_constant<std::size_t, bytes>;

/// Calls a copy of `work` once, inlined whole and compiled for `vectors`, an ENVRACK_VECTORS_*.
/// Its argument is the VectorBytes that it is compiled for: 16, 32 or 64.
template <class Work>
void run_at_width([[maybe_unused]] std::uint32_t vectors, const Work& work) {
  const auto at = [&](auto bytes) { return [own = work, bytes]() mutable { own(bytes); }; };
#ifdef ENVRACK_DETAIL_WIDE_VECTORS
  if (vectors >= ENVRACK_VECTORS_AVX512) return detail::run_avx512(at(VectorBytes<64>{}));
  if (vectors == ENVRACK_VECTORS_AVX2) return detail::run_avx2(at(VectorBytes<32>{}));
  detail::run_baseline(at(VectorBytes<16>{}));
#else
  at(VectorBytes<16>{})();
#endif
}

/// The same, for work that takes no argument.
template <class Work>
void run_vectorised(std::uint32_t vectors, const Work& work) {
  run_at_width(vectors, [own = work](auto /*bytes*/) mutable { own(); });
}

/// Calls `body(i)` for from <= i < to, in a loop compiled for `vectors`. No iteration may read
/// what another writes. Capture by value and avoid branches, or the loop will not vectorise.
template <class Body>
void for_each_index(std::uint32_t vectors, std::size_t from, std::size_t to, const Body& body) {
  run_vectorised(vectors, [from, to, body] {
    const Body local = body;  // No store in the loop can change a local.
    const std::size_t stop = to;
    ENVRACK_INDEPENDENT
    for (std::size_t i = from; i < stop; ++i) local(i);
  });
}

}  // namespace envrack::kit
