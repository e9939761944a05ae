/* The argument of every call that works on lanes: a dense range, and where its signals are. */
#ifndef ENVRACK_LANES_H
#define ENVRACK_LANES_H

#include "signal.h"

/* The widest instructions that a component may use. They must not change its results. A later host
 * may pass a larger number, which allows all that the smaller ones do. */
enum { ENVRACK_VECTORS_BASELINE = 0, ENVRACK_VECTORS_AVX2 = 1, ENVRACK_VECTORS_AVX512 = 2 };

#define ENVRACK_NO_LANE UINT32_MAX

typedef struct envrack_lanes envrack_lanes;
struct envrack_lanes {
  uint32_t struct_size;
  uint32_t begin; /* Touch only lanes begin <= i < end: other threads own the rest. */
  uint32_t end;
  uint32_t pass;      /* 0, then 1, 2... for lanes that stay pending. */
  uint32_t vectors;   /* ENVRACK_VECTORS_* */
  uint32_t recording; /* Nonzero if someone keeps events. */

  /* By handle. Lane i's value starts at element i x (elements a lane). Addresses may change
   * between calls. */
  void* const* columns;

  /* By lane. `step` is 0 during a reset and 1 during the first step. */
  const uint64_t* seed;
  const int64_t* episode;
  const int64_t* step;
  uint64_t stream; /* Sets this component's random draws apart from those of the others. */

  void** objects; /* By lane: see ext/lane_object.h. */
  void* scratch;  /* This worker's: see ext/scratch.h. */

  void* context;
  /* Sends a record, as a JSON object of scalars, to whoever is recording. */
  void (*emit)(const envrack_lanes* lanes, uint32_t lane, const char* event, const char* json);
  /* Tells the user something that is worth knowing and is no error. */
  void (*notice)(const envrack_lanes* lanes, const char* text);
  /* Records why the call is about to fail, and returns `status`. `lane` may be ENVRACK_NO_LANE. */
  envrack_status (*fail)(const envrack_lanes* lanes, envrack_status status, uint32_t lane,
                         const char* message);
  /* Nonzero once the caller wants to stop. Poll it in anything that blocks. */
  int32_t (*cancelled)(const envrack_lanes* lanes);
};

#endif
