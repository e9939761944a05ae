/* What the host offers a component while it is being composed.
 *
 * The table is valid during one call of `create` or `ready`, on that call's thread. What its
 * functions return stays valid as long as the model lives. When a service fails, the host records
 * why and the composition fails, whatever the component returns.
 */
#ifndef ENVRACK_HOST_H
#define ENVRACK_HOST_H

#include "signal.h"
#include "table.h"
#include "value.h"

/* An env may publish this constant: the type of reward to use when the manifest names none. */
#define ENVRACK_DEFAULT_REWARD "default.reward"
/* Followed by NAME, a constant that is true if the user gave `--allow NAME`. */
#define ENVRACK_ALLOW_PREFIX "allow."
/* [1.1] A constant that differs for each component: its key in the manifest, such as "bars" for the
 * entry "data.bars". The env, the action and the exchanges have none. */
#define ENVRACK_OWN_KEY "own.key"

typedef struct envrack_host envrack_host;
struct envrack_host {
  uint32_t struct_size;
  void* context;

  /* A parameter by dotted path, such as "episode.steps" or "levels.0"; "" gives them all. They
   * are already validated, with defaults filled in. NULL if there is none. */
  const envrack_value* (*parameter)(const envrack_host* host, const char* path);
  /* Read text as manifests do. They return 1 on success and 0 otherwise, and record no failure. */
  int32_t (*parse_time)(const envrack_host* host, const char* text, int64_t* time);
  int32_t (*parse_duration)(const envrack_host* host, const char* text, int64_t* duration);
  /* Makes a path that the manifest gave absolute. Unless the component is external, a file there
   * counts as its input, and state does not carry over a change to it. To write a file, resolve its
   * folder. */
  const char* (*resolve_path)(const envrack_host* host, const char* path);

  /* [create] Declares a signal that this component writes. */
  envrack_handle (*declare)(const envrack_host* host, const envrack_signal* signal);
  /* Asks for another component's signal, which must have this type and `count` elements a lane.
   * It may be declared later: the host wires names once every component is ready. */
  envrack_handle (*use)(const envrack_host* host, const char* name, envrack_type type,
                        uint32_t count, envrack_access access);
  /* The public signals declared so far, by name or from index 0. NULL if there is none. `use` and
   * `find_signal` follow the manifest's `inputs`, and read "prev_X" and "initial_X" as views. */
  const envrack_signal* (*find_signal)(const envrack_host* host, const char* name);
  const envrack_signal* (*signal_at)(const envrack_host* host, uint32_t index);

  /* The tables published so far. NULL if there is none. */
  const envrack_table* (*find_table)(const envrack_host* host, const char* name);
  const char* (*table_name_at)(const envrack_host* host, uint32_t index);
  /* [create] Publishes a copy, and returns it, or NULL on failure. Arrays that already belong to
   * a published table are shared and not copied. A NULL name stands for the component's key. */
  const envrack_table* (*publish_table)(const envrack_host* host, const char* name,
                                        const envrack_table* table);

  /* Constants are facts that hold for every lane. NULL if there is none so far. One whose name
   * starts with "detail." is private to the components that share it. */
  const envrack_value* (*find_constant)(const envrack_host* host, const char* name);
  /* [create] Publishes a copy. */
  void (*publish_constant)(const envrack_host* host, const char* name, const envrack_value* value);

  /* [create] States the first `time` at which this component has the history that it needs.
   * INT64_MAX means never. */
  void (*warm_at)(const envrack_host* host, int64_t time);
  /* [ready] The latest such time, or INT64_MIN. If `place` is not NULL, it receives the place in
   * the manifest of the component that stated it. */
  int64_t (*warm_time)(const envrack_host* host, const char** place);
  /* Lets a step take up to this many passes. The largest bound stated holds; the default is 1. */
  void (*allow_passes)(const envrack_host* host, uint32_t passes);

  /* Tells the user something that is worth knowing and is no error. */
  void (*notice)(const envrack_host* host, const char* text);
  /* Records why the call is about to fail, and returns `status`. `parameter` is the dotted path at
   * fault, or NULL. Say why, and what to do; the host adds where. */
  envrack_status (*fail)(const envrack_host* host, envrack_status status, const char* parameter,
                         const char* message);
  /* Nonzero once the caller wants to stop. Poll it in anything that blocks. */
  int32_t (*cancelled)(const envrack_host* host);

  /* [1.1] An optional service by its id, such as ext/helper.h's, or NULL if this host lacks it. The
   * table of functions lasts as long as the process. */
  const void* (*extension)(const envrack_host* host, const char* id);
};

#endif
