/* A component: an immutable model, plus state that lives in the host's signals.
 *
 * Composing calls `create` on sources, the env, the venue, the gates from last to first, the
 * action, features, rewards and the policy, and then `ready` in the same order. From then on every
 * thread shares the model, so no stage may change it.
 *
 * One step, for a range of lanes:
 *   validate   every component, for every lane, before any lane moves
 *   act        the env, the action, the gates, the venue    \
 *   advance    the same; it is where an env moves time on    > one pass, repeated while pending
 *   step       the venue, the gates, the action, the env    /
 *   step       features, then rewards
 *   observe    every component that has derived signals
 * A reset calls `reset` on the env, the action, the venue, the gates, features and rewards.
 */
#ifndef ENVRACK_COMPONENT_H
#define ENVRACK_COMPONENT_H

#include "host.h"
#include "lanes.h"

typedef int32_t envrack_kind;
enum {
  ENVRACK_KIND_SOURCE = 1,
  ENVRACK_KIND_ENV = 2,
  ENVRACK_KIND_ACTION = 3,
  ENVRACK_KIND_EXCHANGE = 4,
  ENVRACK_KIND_FEATURE = 5,
  ENVRACK_KIND_REWARD = 6,
  /* [1.1] Plays the agent, outside the step. ext/policy.h has its contract. */
  ENVRACK_KIND_POLICY = 7
};

enum {
  /* Stages run only on the thread that called the rack. */
  ENVRACK_COMPONENT_CALLER_THREAD = 1 << 0,
  /* A lane takes long, so lanes are handed to threads one at a time. */
  ENVRACK_COMPONENT_HEAVY = 1 << 1,
  /* It acts on the world outside: one lane, and never cloned, restored, checked, benchmarked or
   * touched after a fork. */
  ENVRACK_COMPONENT_EXTERNAL = 1 << 2
};

/* [any thread, concurrently on disjoint ranges] After a failure in `validate` or `observe` no state
 * has changed. After any other, the rack needs a reset. */
typedef envrack_status (*envrack_stage)(const void* model, const envrack_lanes* lanes);

typedef struct envrack_component envrack_component;
struct envrack_component {
  uint32_t struct_size;
  envrack_kind kind;
  const char* name;    /* The manifest's `type`. */
  const char* version; /* Of its behaviour, such as "1.0.0". */
  const char* summary; /* One line. */
  /* A JSON Schema (draft 7) for its parameters, or NULL for none. Keys that it does not list are
   * refused, unless it sets "additionalProperties". A property marked "x-harmless": true, at the
   * top or within objects, may change in a swap or a restore and leave the state as it is. */
  const char* schema;
  uint32_t flags; /* ENVRACK_COMPONENT_* */
  /* The state is every signal of its own that is not derived, zeroed, an ending or pending. Raise
   * this when such a signal comes, goes or changes its form or meaning. State of an older revision
   * carries over a reload, or out of a snapshot, only through ext/migrate.h. */
  uint32_t state_revision;
  void* user; /* The host never reads it. */

  /* [composing thread] Reads parameters, declares signals and makes the model. On failure it frees
   * what it made. */
  envrack_status (*create)(const envrack_component* self, const envrack_host* host, void** model);
  /* Everything below may be NULL, and then costs nothing. */
  /* [composing thread] Sees all declarations, and may change the model one last time. */
  envrack_status (*ready)(void* model, const envrack_host* host);
  /* [any thread] Called once for each successful `create`. */
  void (*destroy)(void* model);

  envrack_stage reset;    /* State is zero on entry. Also called mid-episode, after a swap. */
  envrack_stage validate; /* Refuses actions that bounds cannot describe. Writes nothing. */
  envrack_stage act;
  envrack_stage advance;
  envrack_stage step;
  envrack_stage observe; /* Pure and repeatable: fills every derived signal, and nothing else. */

  /* [any thread] The table of an optional ability in ext/, or NULL, as for any id that it does not
   * know. The table lives as long as this descriptor. */
  const void* (*extension)(const envrack_component* self, const char* id);
};

#endif
