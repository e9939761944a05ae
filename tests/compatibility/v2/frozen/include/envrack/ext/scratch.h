/* Working memory for one worker, in `envrack_lanes.scratch`. Any lane may meet any worker's
 * scratch, so what it holds must never affect a result. */
#ifndef ENVRACK_EXT_SCRATCH_H
#define ENVRACK_EXT_SCRATCH_H

#include "../base.h"

#define ENVRACK_EXT_SCRATCH "envrack.scratch/1"

/* [the thread that called the rack] A scratch is closed before its model is destroyed. */
typedef struct envrack_ext_scratch {
  uint32_t struct_size;
  void* (*open)(const void* model); /* NULL on failure. */
  void (*close)(const void* model, void* scratch);
} envrack_ext_scratch;

#endif
