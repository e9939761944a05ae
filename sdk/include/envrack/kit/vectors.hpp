// Compiles a piece of code once for each vector width, and picks one at run time.
#pragma once

#include <cstdint>

#include "../lanes.h"

// MinGW does not align the stack for wide spills, so Windows builds stay at the baseline.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#define ENVRACK_DETAIL_WIDE_VECTORS 1
#endif

#if defined(__clang__)
#define ENVRACK_INDEPENDENT _Pragma("clang loop interleave_count(1)")
#elif defined(__GNUC__)
#define ENVRACK_INDEPENDENT _Pragma("GCC ivdep")
#else
#define ENVRACK_INDEPENDENT
#endif

namespace envrack::kit {

/// Asks the CPU for memory that is about to be read. It changes no result.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

#ifdef ENVRACK_DETAIL_WIDE_VECTORS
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
#endif

template <class Work>
void run_vectorised([[maybe_unused]] std::uint32_t vectors, const Work& work) {
#ifdef ENVRACK_DETAIL_WIDE_VECTORS
  if (vectors >= ENVRACK_VECTORS_AVX512) {
    run_avx512(work);
  } else if (vectors == ENVRACK_VECTORS_AVX2) {
    run_avx2(work);
  } else {
    run_baseline(work);
  }
#else
  work();
#endif
}

}  // namespace envrack::kit
