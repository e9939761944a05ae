/* Counter-based randomness. A draw depends only on the lane's seed, episode, step and pass, on the
 * component's place in the manifest and on the draw's number, so results do not depend on lane
 * count, tiling or threads, and there is no generator to save. */
#ifndef ENVRACK_RANDOM_H
#define ENVRACK_RANDOM_H

#include "lanes.h"

/* Folds `word` into `key`, with the SplitMix64 finaliser. */
static inline uint64_t envrack_mix(uint64_t key, uint64_t word) {
  uint64_t bits = key + (word + 1) * UINT64_C(0x9E3779B97F4A7C15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
  return bits ^ (bits >> 31);
}

/* The key of one lane in this call. Its n-th draw is envrack_mix(key, n). Stages of one pass share
 * a key, so give their draws different numbers. */
static inline uint64_t envrack_random_key(const envrack_lanes* lanes, uint32_t lane) {
  uint64_t key = envrack_mix(lanes->stream, lanes->seed[lane]);
  key = envrack_mix(key, (uint64_t)lanes->episode[lane]);
  key = envrack_mix(key, (uint64_t)lanes->step[lane]);
  return envrack_mix(key, lanes->pass);
}

/* Turns a draw into a uniform number in [0, 1). */
static inline double envrack_uniform(uint64_t draw) {
  return (double)(draw >> 11) * (1.0 / 9007199254740992.0);
}

#endif
