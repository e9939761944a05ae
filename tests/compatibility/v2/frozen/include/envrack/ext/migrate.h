/* Takes up state that an earlier `state_revision` of the component left, in a snapshot or in a rack
 * that reloads it.
 *
 * The host first fills each signal that has kept its name, type and shape, and zeroes the others.
 * It also opens and loads the lane objects, so their bytes should say which form they have. Without
 * this ability, a snapshot of another revision is refused. */
#ifndef ENVRACK_EXT_MIGRATE_H
#define ENVRACK_EXT_MIGRATE_H

#include "../lanes.h"

#define ENVRACK_EXT_MIGRATE "envrack.migrate/1"

typedef struct envrack_old_state envrack_old_state;
struct envrack_old_state {
  uint32_t struct_size;
  uint32_t revision; /* Below the component's own. */
  void* context;
  /* A signal that the component then declared, laid out as in `envrack_lanes.columns`. NULL unless
   * there was one of this name and type, with `count` elements a lane. [1.1] A name that
   * ends in * stands for the only signal whose name starts so. */
  const void* (*column)(const envrack_old_state* old, const char* name, envrack_type type,
                        uint32_t count);
};

typedef struct envrack_ext_migrate {
  uint32_t struct_size;
  /* [the thread that called the rack] Runs in the order of a reset, on lanes that have been reset.
   * After a refusal, the rack is as it was, but in a reload a feature or a reward starts afresh. */
  envrack_status (*migrate)(const void* model, const envrack_lanes* lanes,
                            const envrack_old_state* old);
} envrack_ext_migrate;

#endif
