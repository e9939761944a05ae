/* The host, for a program that runs environments itself: link the library envrack-host.
 *
 * base.h's rules hold here too. One thread at a time may use a rack, and racks are independent.
 * A call that fails has changed nothing, unless a component failed or was cancelled in a reset or a
 * step: every lane then needs a reset. docs/reference/embedding.md has the rest.
 */
#ifndef ENVRACK_EMBED_H
#define ENVRACK_EMBED_H

#include "signal.h"

/* It rises when functions, fields or flags are added. None is ever changed or removed. */
#define ENVRACK_EMBED_VERSION 1

#ifndef ENVRACK_EMBED_API
#define ENVRACK_EMBED_API
#endif

ENVRACK_BEGIN_C

/* Lanes of one manifest, stepped together. */
typedef struct envrack_rack envrack_rack;

typedef int32_t envrack_autoreset;
enum {
  ENVRACK_AUTORESET_DISABLED = 0, /* Stepping a lane whose episode has ended is refused. */
  ENVRACK_AUTORESET_NEXT_STEP = 1 /* Its next step ignores the action, and resets it. */
};

enum {
  ENVRACK_SWAP_ALLOW_SPACE_CHANGE = 1 << 0,
  /* Lets in a component whose warm-up reaches back further than a running lane's history. */
  ENVRACK_SWAP_ALLOW_COLD = 1 << 1
};

typedef struct envrack_options {
  uint32_t struct_size;
  uint32_t lanes;   /* 0: one. */
  uint32_t threads; /* 0: one a core. */
  envrack_autoreset autoreset;
  uint64_t seed; /* Lane i has seed + i, until a reset brings another. */

  /* Give the manifest's file, or its JSON. Paths in the text start from `folder`, or else from the
   * working directory. */
  const char* manifest_file;
  const char* manifest_text;
  const char* folder;
  /* Lists of what the command line's --set, --plugin-path and --allow take. */
  const char* const* set;
  const char* const* plugin_paths;
  const char* const* allow;

  /* These three are kept until the rack closes. The functions run during a call, on its thread. */
  void* context;
  /* What is worth knowing and is no error. With NULL it goes to stderr. */
  void (*notice)(void* context, const char* text);
  /* Polled while a component blocks. Nonzero makes the call give up, with ENVRACK_CANCELLED. */
  int32_t (*cancelled)(void* context);
} envrack_options;

/* The library's ENVRACK_EMBED_VERSION, which may be newer than this header's. */
ENVRACK_EMBED_API uint32_t envrack_embed_version(void);

/* Why this thread's last failed call failed, or "". It is valid until another one fails. */
ENVRACK_EMBED_API const char* envrack_last_error(void);

/* Composes the manifest. On failure `*rack` is NULL. The lanes then need a reset. */
ENVRACK_EMBED_API envrack_status envrack_open(const envrack_options* options, envrack_rack** rack);
/* Takes NULL too. No call on the rack may be under way. */
ENVRACK_EMBED_API void envrack_close(envrack_rack* rack);

/* The public signals, from index 0 or by name. NULL if there is none. A declaration is valid until
 * a swap or a reload succeeds, or the rack closes. */
ENVRACK_EMBED_API const envrack_signal* envrack_signal_at(const envrack_rack* rack, uint32_t index);
ENVRACK_EMBED_API const envrack_signal* envrack_find_signal(const envrack_rack* rack,
                                                            const char* name);
/* The JSON that `envrack describe MANIFEST --json` prints. */
ENVRACK_EMBED_API envrack_status envrack_describe(envrack_rack* rack, const envrack_sink* json);

/* Copy a signal for all lanes, lane 0 first. `type` must be the signal's, though a TIME may go as
 * I64 and a U8 as FLAG. `count` must be the lanes times its elements a lane.
 *
 * Only an action or a setting can be written. A step needs every action to have been written since
 * the last step, swap, reload or restore. A lane takes up a setting at its next reset. */
ENVRACK_EMBED_API envrack_status envrack_read(envrack_rack* rack, const char* name,
                                              envrack_type type, void* values, uint64_t count);
ENVRACK_EMBED_API envrack_status envrack_write(envrack_rack* rack, const char* name,
                                               envrack_type type, const void* values,
                                               uint64_t count);
/* Has the manifest's policy write every action. After the step, envrack_read gives them. */
ENVRACK_EMBED_API envrack_status envrack_ask_policy(envrack_rack* rack);

/* `lanes` is NULL for all, or has a byte a lane: those with 0 stay as they are. `seeds` is NULL, or
 * has one a lane. */
ENVRACK_EMBED_API envrack_status envrack_reset(envrack_rack* rack, const uint8_t* lanes,
                                               const uint64_t* seeds);
ENVRACK_EMBED_API envrack_status envrack_step(envrack_rack* rack, const uint8_t* lanes);

/* Sets the manifest's value at a key path to `json`, between two steps; "null" removes it. `flags`
 * are ENVRACK_SWAP_*. `report` is NULL, or gets JSON that tells what became of the components. */
ENVRACK_EMBED_API envrack_status envrack_swap(envrack_rack* rack, const char* path,
                                              const char* json, uint32_t flags,
                                              const envrack_sink* report);
/* Takes up rebuilt libraries and an edited manifest file, in the same way. */
ENVRACK_EMBED_API envrack_status envrack_reload(envrack_rack* rack, uint32_t flags,
                                                const envrack_sink* report);

/* The state of every lane. It is restored with the same manifest, data and number of lanes. */
ENVRACK_EMBED_API envrack_status envrack_snapshot(envrack_rack* rack, const envrack_sink* bytes);
ENVRACK_EMBED_API envrack_status envrack_restore(envrack_rack* rack, const void* bytes,
                                                 uint64_t size);

ENVRACK_END_C

#endif
