/* A service of the host, from `envrack_host.extension`: keeps what is slow to compute from tables.
 *
 * A component is created again when a parameter changes or a table grows. If its slow part goes
 * through here, that part is shared by all its models in the process that would get the same, and
 * after new live rows it is extended and not computed anew.
 *
 * A result may depend on the component's parameters, but for those in `ignored`, and on whatever
 * the host has answered the component by the time that `make` returns. It outlives the model that
 * made it, and is shared between threads and with forked children. So it must never change, and may
 * point at nothing of the model's or the host's but the values in tables. */
#ifndef ENVRACK_EXT_PRECOMPUTE_H
#define ENVRACK_EXT_PRECOMPUTE_H

#include "../host.h"

#define ENVRACK_EXT_PRECOMPUTE "envrack.precompute/1"

typedef struct envrack_precomputation {
  uint32_t struct_size;
  const char* name;           /* Sets it apart from the component's others. */
  const char* const* ignored; /* NULL, or top-level parameters on which it does not depend. */
  void* context;
  /* Stores a new result. `earlier` is NULL, or the result for the same inputs when some open tables
   * had fewer rows. To decline that one, return ENVRACK_OK at once and store nothing: the host then
   * calls again with NULL.
   *
   * It may use the host, but not to declare or use a signal, or to precompute. Its notices,
   * constants, tables and warm-up are repeated for each model that shares the result. With
   * `earlier` it states them all again, but a table that it publishes holds the new rows alone: the
   * host puts them after those that `earlier` published under that name. */
  envrack_status (*make)(void* context, const void* earlier, void** result);
  void (*destroy)(void* result); /* [any thread] */
} envrack_precomputation;

typedef struct envrack_ext_precompute {
  uint32_t struct_size;
  /* [create, ready] The result, which lasts as long as the model. NULL if `make` failed, which the
   * component should then report. */
  const void* (*obtain)(const envrack_host* host, const envrack_precomputation* wanted);
} envrack_ext_precompute;

#endif
