/* A service of the host: how the composition is put together. With it, a policy can tell whether
 * the observations and actions mean what they did when it was made.
 *
 * The outline is a JSON object, to which later hosts may add keys:
 *   "signals"     by name, each public signal as `envrack describe --json` has it
 *   "constants"   by name
 *   "components"  by place in the manifest, all but the policy. Each has its "id", "kind", "type",
 *                 "version", "library" (a hash), "schema" (as text), "parameters", "inputs" and
 *                 "weight", and these:
 *     "signals_read", "tables_read"   their names
 *     "tables"    those that it published, each with its "period", "columns" and "labels"
 *     "outside"   the paths and the caller's frames that it read
 *     "files"     the hash of each file that counts as its input, by the path as given
 *     "grows"     whether it has ext/live.h's `grow`
 */
#ifndef ENVRACK_EXT_OUTLINE_H
#define ENVRACK_EXT_OUTLINE_H

#include "../host.h"

#define ENVRACK_EXT_OUTLINE "envrack.outline/1"

typedef struct envrack_ext_outline {
  uint32_t struct_size;
  /* [ready] Only a policy, which is the last to be ready, is sure to see all that the others read.
   * The model that asks is created again in every swap. NULL on failure. */
  const char* (*text)(const envrack_host* host);
} envrack_ext_outline;

#endif
