/* A service of the host: a Python process that calls functions for a component, so that native code
 * can use a Python library. kit/helper.hpp wraps it, and docs/reference/helpers.md shows the Python
 * side. */
#ifndef ENVRACK_EXT_HELPER_H
#define ENVRACK_EXT_HELPER_H

#include "../base.h"

#define ENVRACK_EXT_HELPER "envrack.helper/1"

typedef struct envrack_helper envrack_helper;

/* One call of `function(*parts, **keywords)`, whose answer is a list of parts too. */
typedef struct envrack_helper_call envrack_helper_call;
struct envrack_helper_call {
  uint32_t struct_size;
  uint32_t part_count;
  const char* function; /* "package.module:name" */
  const char* keywords; /* A JSON object, or NULL. */
  const void* const* parts;
  const uint64_t* part_sizes;
  void* context;
  /* Gives the memory for the answer's next part, which the host then fills. NULL fails the call. */
  void* (*allocate)(const envrack_helper_call* call, uint64_t size);
  /* Optional. It is polled while the call lasts, and nonzero ends the call. */
  int32_t (*cancelled)(const envrack_helper_call* call);
};

/* These may be called at any time and on any thread, but for one helper only one at a time. */
typedef struct envrack_ext_helper {
  uint32_t struct_size;
  /* Starts nothing yet. NULL if memory is short. */
  envrack_helper* (*open)(void);
  /* The first call starts the process, and its modules keep their state for later calls. If it
   * dies, or a call is cancelled, or the caller forks, the next call starts a new one.
   *
   * ENVRACK_REFUSED means that the function raised envrack.InputError, or that there is no Python
   * with the package. With any status but ENVRACK_OK, `reason` has received why. */
  envrack_status (*call)(envrack_helper* helper, const envrack_helper_call* call,
                         const envrack_sink* reason);
  /* Kills the process. Whatever it must finish first needs a call of its own. */
  void (*close)(envrack_helper* helper);
} envrack_ext_helper;

#endif
