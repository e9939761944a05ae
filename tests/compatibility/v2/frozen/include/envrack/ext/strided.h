/* Writes an observation straight into rows that hold others too, which saves the host a copy when
 * a caller wants one flat array. It serves a component with exactly one derived signal, of type F32
 * and flagged FINITE. The host may call `observe` instead at any time. */
#ifndef ENVRACK_EXT_STRIDED_H
#define ENVRACK_EXT_STRIDED_H

#include "../lanes.h"

#define ENVRACK_EXT_STRIDED "envrack.strided/1"

typedef struct envrack_ext_strided {
  uint32_t struct_size;
  /* As the stage `observe`, but lane i's value starts at element i x `stride` of the column. That
   * is aligned only for one element, and what lies between two values must be left alone. */
  envrack_status (*observe)(const void* model, const envrack_lanes* lanes, uint64_t stride);
} envrack_ext_strided;

#endif
