// The instructions behind kit/pack.hpp that a compiler does not find by itself.
//
// Vectors go by reference, since their callers are compiled for no CPU in particular until they
// are inlined.
#pragma once

#include <immintrin.h>

#include <cstdint>

#include "../kit/vectors.hpp"

namespace envrack::detail {

#define ENVRACK_DETAIL_OP [[gnu::target("avx2")]] static void

struct Avx2 {
  static constexpr unsigned width = 4;
  using Reals [[gnu::vector_size(32)]] = double;
  using Wholes [[gnu::vector_size(32)]] = std::int64_t;
  using Flags = Wholes;

  template <class Work>
  static void run(const Work& work) {
    run_avx2(work);
  }

  ENVRACK_DETAIL_OP fill(Reals& out, double value) { out = _mm256_set1_pd(value); }
  ENVRACK_DETAIL_OP fill(Wholes& out, std::int64_t value) {
    out = Wholes(_mm256_set1_epi64x(value));
  }
  template <class V>
  ENVRACK_DETAIL_OP less(Flags& out, const V& a, const V& b) {
    out = Flags(a < b);
  }
  template <class V>
  ENVRACK_DETAIL_OP at_most(Flags& out, const V& a, const V& b) {
    out = Flags(a <= b);
  }
  template <class V>
  ENVRACK_DETAIL_OP equal(Flags& out, const V& a, const V& b) {
    out = Flags(a == b);
  }
  template <class V>
  ENVRACK_DETAIL_OP unequal(Flags& out, const V& a, const V& b) {
    out = Flags(a != b);
  }
  template <class V>
  ENVRACK_DETAIL_OP choose(V& out, const Flags& flags, const V& yes, const V& no) {
    out = V(_mm256_blendv_pd(__m256d(no), __m256d(yes), __m256d(flags)));
  }
  ENVRACK_DETAIL_OP lesser(Reals& out, const Reals& a, const Reals& b) {
    out = _mm256_min_pd(a, b);
  }
  ENVRACK_DETAIL_OP greater(Reals& out, const Reals& a, const Reals& b) {
    out = _mm256_max_pd(a, b);
  }
  ENVRACK_DETAIL_OP abs(Reals& out, const Reals& a) {
    out = _mm256_andnot_pd(_mm256_set1_pd(-0.0), a);
  }
  ENVRACK_DETAIL_OP floor(Reals& out, const Reals& a) { out = _mm256_floor_pd(a); }
  ENVRACK_DETAIL_OP ceil(Reals& out, const Reals& a) { out = _mm256_ceil_pd(a); }
  ENVRACK_DETAIL_OP sqrt(Reals& out, const Reals& a) { out = _mm256_sqrt_pd(a); }
  ENVRACK_DETAIL_OP count(Wholes& out, const Flags& flags) { out = -flags; }

  ENVRACK_DETAIL_OP to_bits(unsigned& out, const Flags& flags) {
    out = static_cast<unsigned>(_mm256_movemask_pd(__m256d(flags)));
  }
  ENVRACK_DETAIL_OP from_bits(Flags& out, unsigned bits) {
    out = Flags((Wholes(_mm256_set1_epi64x(bits)) & Wholes{1, 2, 4, 8}) != 0);
  }

  /// Reads four neighbours at each of `width` places, and gives a vector for each of the four.
  template <class V, class At>
  ENVRACK_DETAIL_OP gather_four(const At& at, V& a, V& b, V& c, V& d) {
    const auto* p0 = reinterpret_cast<const double*>(at(0));
    const auto* p1 = reinterpret_cast<const double*>(at(1));
    const auto* p2 = reinterpret_cast<const double*>(at(2));
    const auto* p3 = reinterpret_cast<const double*>(at(3));
    const __m256d even = _mm256_loadu2_m128d(p2, p0);
    const __m256d odd = _mm256_loadu2_m128d(p3, p1);
    const __m256d later_even = _mm256_loadu2_m128d(p2 + 2, p0 + 2);
    const __m256d later_odd = _mm256_loadu2_m128d(p3 + 2, p1 + 2);
    a = V(_mm256_unpacklo_pd(even, odd));
    b = V(_mm256_unpackhi_pd(even, odd));
    c = V(_mm256_unpacklo_pd(later_even, later_odd));
    d = V(_mm256_unpackhi_pd(later_even, later_odd));
  }

  template <class V, class At>
  ENVRACK_DETAIL_OP scatter_four(const At& at, const V& a, const V& b, const V& c, const V& d) {
    const __m256d even = _mm256_unpacklo_pd(__m256d(a), __m256d(b));
    const __m256d odd = _mm256_unpackhi_pd(__m256d(a), __m256d(b));
    const __m256d later_even = _mm256_unpacklo_pd(__m256d(c), __m256d(d));
    const __m256d later_odd = _mm256_unpackhi_pd(__m256d(c), __m256d(d));
    _mm256_storeu_pd(reinterpret_cast<double*>(at(0)),
                     _mm256_permute2f128_pd(even, later_even, 0x20));
    _mm256_storeu_pd(reinterpret_cast<double*>(at(1)),
                     _mm256_permute2f128_pd(odd, later_odd, 0x20));
    _mm256_storeu_pd(reinterpret_cast<double*>(at(2)),
                     _mm256_permute2f128_pd(even, later_even, 0x31));
    _mm256_storeu_pd(reinterpret_cast<double*>(at(3)),
                     _mm256_permute2f128_pd(odd, later_odd, 0x31));
  }

  template <class V, class At>
  ENVRACK_DETAIL_OP gather(const At& at, V& out) {
    out = V{*at(0), *at(1), *at(2), *at(3)};
  }
};

#undef ENVRACK_DETAIL_OP
#define ENVRACK_DETAIL_TARGET gnu::target("avx512f,avx512dq,avx512vl,avx512bw")
#define ENVRACK_DETAIL_OP [[ENVRACK_DETAIL_TARGET]] static void

// GCC 12 warns falsely about the forms of some instructions that have no mask, so they have one.
struct Avx512 {
  static constexpr unsigned width = 8;
  using Reals [[gnu::vector_size(64)]] = double;
  using Wholes [[gnu::vector_size(64)]] = std::int64_t;
  using Flags = __mmask8;

  template <class Work>
  static void run(const Work& work) {
    run_avx512(work);
  }

  ENVRACK_DETAIL_OP fill(Reals& out, double value) { out = _mm512_set1_pd(value); }
  ENVRACK_DETAIL_OP fill(Wholes& out, std::int64_t value) {
    out = Wholes(_mm512_set1_epi64(value));
  }
#define ENVRACK_DETAIL_COMPARE(name, for_reals, for_wholes)              \
  ENVRACK_DETAIL_OP name(Flags& out, const Reals& a, const Reals& b) {   \
    out = _mm512_cmp_pd_mask(a, b, for_reals);                           \
  }                                                                      \
  ENVRACK_DETAIL_OP name(Flags& out, const Wholes& a, const Wholes& b) { \
    out = _mm512_cmp_epi64_mask(__m512i(a), __m512i(b), for_wholes);     \
  }
  ENVRACK_DETAIL_COMPARE(less, _CMP_LT_OQ, _MM_CMPINT_LT)
  ENVRACK_DETAIL_COMPARE(at_most, _CMP_LE_OQ, _MM_CMPINT_LE)
  ENVRACK_DETAIL_COMPARE(equal, _CMP_EQ_OQ, _MM_CMPINT_EQ)
  ENVRACK_DETAIL_COMPARE(unequal, _CMP_NEQ_UQ, _MM_CMPINT_NE)
#undef ENVRACK_DETAIL_COMPARE
  template <class V>
  ENVRACK_DETAIL_OP choose(V& out, const Flags& flags, const V& yes, const V& no) {
    out = V(_mm512_mask_mov_pd(__m512d(no), flags, __m512d(yes)));
  }
  ENVRACK_DETAIL_OP lesser(Reals& out, const Reals& a, const Reals& b) {
    out = _mm512_maskz_min_pd(0xFF, a, b);
  }
  ENVRACK_DETAIL_OP greater(Reals& out, const Reals& a, const Reals& b) {
    out = _mm512_maskz_max_pd(0xFF, a, b);
  }
  ENVRACK_DETAIL_OP abs(Reals& out, const Reals& a) { out = _mm512_abs_pd(a); }
  ENVRACK_DETAIL_OP floor(Reals& out, const Reals& a) { out = _mm512_floor_pd(a); }
  ENVRACK_DETAIL_OP ceil(Reals& out, const Reals& a) { out = _mm512_ceil_pd(a); }
  ENVRACK_DETAIL_OP sqrt(Reals& out, const Reals& a) { out = _mm512_maskz_sqrt_pd(0xFF, a); }
  ENVRACK_DETAIL_OP count(Wholes& out, const Flags& flags) {
    out = Wholes(_mm512_maskz_mov_epi64(flags, _mm512_set1_epi64(1)));
  }

  static void to_bits(unsigned& out, const Flags& flags) { out = flags; }
  static void from_bits(Flags& out, unsigned bits) { out = static_cast<Flags>(bits); }

  template <class V, class At>
  ENVRACK_DETAIL_OP gather_four(const At& at, V& a, V& b, V& c, V& d) {
    __m512d rows[4] = {two(at(0), at(2)), two(at(1), at(3)), two(at(4), at(6)), two(at(5), at(7))};
    const __m512d first = _mm512_maskz_unpacklo_pd(0xFF, rows[0], rows[1]);
    const __m512d second = _mm512_maskz_unpackhi_pd(0xFF, rows[0], rows[1]);
    const __m512d later_first = _mm512_maskz_unpacklo_pd(0xFF, rows[2], rows[3]);
    const __m512d later_second = _mm512_maskz_unpackhi_pd(0xFF, rows[2], rows[3]);
    a = V(_mm512_maskz_shuffle_f64x2(0xFF, first, later_first, 0x88));
    b = V(_mm512_maskz_shuffle_f64x2(0xFF, second, later_second, 0x88));
    c = V(_mm512_maskz_shuffle_f64x2(0xFF, first, later_first, 0xDD));
    d = V(_mm512_maskz_shuffle_f64x2(0xFF, second, later_second, 0xDD));
  }

  template <class V, class At>
  ENVRACK_DETAIL_OP scatter_four(const At& at, const V& a, const V& b, const V& c, const V& d) {
    const __m512d even = _mm512_maskz_unpacklo_pd(0xFF, __m512d(a), __m512d(b));
    const __m512d odd = _mm512_maskz_unpackhi_pd(0xFF, __m512d(a), __m512d(b));
    const __m512d later_even = _mm512_maskz_unpacklo_pd(0xFF, __m512d(c), __m512d(d));
    const __m512d later_odd = _mm512_maskz_unpackhi_pd(0xFF, __m512d(c), __m512d(d));
    const __m512i front = _mm512_set_epi64(11, 10, 3, 2, 9, 8, 1, 0);
    const __m512i back = _mm512_set_epi64(15, 14, 7, 6, 13, 12, 5, 4);
    put_two(at(0), at(2), _mm512_permutex2var_pd(even, front, later_even));
    put_two(at(1), at(3), _mm512_permutex2var_pd(odd, front, later_odd));
    put_two(at(4), at(6), _mm512_permutex2var_pd(even, back, later_even));
    put_two(at(5), at(7), _mm512_permutex2var_pd(odd, back, later_odd));
  }

  template <class V, class At>
  ENVRACK_DETAIL_OP gather(const At& at, V& out) {
    out = V{*at(0), *at(1), *at(2), *at(3), *at(4), *at(5), *at(6), *at(7)};
  }

 private:
  [[ENVRACK_DETAIL_TARGET]] static __m512d two(const void* low, const void* high) {
    const __m256d first = _mm256_loadu_pd(static_cast<const double*>(low));
    return _mm512_maskz_insertf64x4(0xFF, _mm512_castpd256_pd512(first),
                                    _mm256_loadu_pd(static_cast<const double*>(high)), 1);
  }
  ENVRACK_DETAIL_OP put_two(void* low, void* high, __m512d values) {
    _mm256_storeu_pd(static_cast<double*>(low), _mm512_maskz_extractf64x4_pd(0xFF, values, 0));
    _mm256_storeu_pd(static_cast<double*>(high), _mm512_maskz_extractf64x4_pd(0xFF, values, 1));
  }
};

#undef ENVRACK_DETAIL_OP
#undef ENVRACK_DETAIL_TARGET

}  // namespace envrack::detail
