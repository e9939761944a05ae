/* A signal is a named, typed column with one fixed-shape value a lane, in memory that the host
 * owns. Spaces, traces, `info`, snapshots and documentation all derive from its declaration. */
#ifndef ENVRACK_SIGNAL_H
#define ENVRACK_SIGNAL_H

#include "base.h"

#define ENVRACK_MAX_RANK 4

enum {
  /* Written by the agent before each step. The host checks it against its bounds. */
  ENVRACK_SIGNAL_ACTION = 1 << 0,
  /* Part of the observation. */
  ENVRACK_SIGNAL_OBSERVED = 1 << 1,
  /* Reported in each step's `info`. */
  ENVRACK_SIGNAL_INFO = 1 << 2,
  /* Its value when an episode ends is reported as a result of that episode. */
  ENVRACK_SIGNAL_RESULT = 1 << 3,
  /* Hidden from other components and from users. */
  ENVRACK_SIGNAL_PRIVATE = 1 << 4,
  /* Zeroed before each step, so that passes can add to it. */
  ENVRACK_SIGNAL_ZEROED = 1 << 5,
  /* Written by the caller, and taken up at the lane's next reset. Zero until then. */
  ENVRACK_SIGNAL_SETTING = 1 << 6,
  /* Survives a reset that brings no new seed. All other state is zeroed before `reset`. */
  ENVRACK_SIGNAL_KEPT = 1 << 7,
  /* Not state: `observe` fills it, often straight into the caller's array, and no other stage of
   * its component may touch it. */
  ENVRACK_SIGNAL_DERIVED = 1 << 8,
  /* The component guarantees finite values, so the host does not scan this observation. */
  ENVRACK_SIGNAL_FINITE = 1 << 9,
  /* A scalar flag, zeroed before each step. Raising it ends the episode, and its name is the
   * reason. A truncation is an end that the agent did not cause and could not foresee. */
  ENVRACK_SIGNAL_TERMINATES = 1 << 10,
  ENVRACK_SIGNAL_TRUNCATES = 1 << 11,
  /* A scalar flag, zeroed before each pass. Raising it asks for another pass in this step. */
  ENVRACK_SIGNAL_PENDING = 1 << 12,
  /* The last two are for a server that keeps clients from recognising the data.
   * The component vouches that the values give away no level of the series that the env plays on:
   * they are ratios, changes, or amounts of the agent's own. */
  ENVRACK_SIGNAL_LEVEL_FREE = 1 << 13,
  /* The values tell the date, or a part of it such as the month. A TIME signal needs no flag. */
  ENVRACK_SIGNAL_TELLS_DATE = 1 << 14
};

typedef struct envrack_signal {
  uint32_t struct_size;
  envrack_type type;
  /* Letters, digits and underscores, unique in its component. NULL or "" names the component's main
   * output: a feature's key in the manifest, or a reward term's F64 scalar. A feature's other
   * public signals become KEY_NAME. */
  const char* name;
  const char* description; /* One line. */
  uint32_t flags;          /* ENVRACK_SIGNAL_* */
  uint32_t rank;           /* 0 for a scalar. */
  uint32_t shape[ENVRACK_MAX_RANK];
  double low; /* Inclusive bounds on every element. Both 0: unbounded. */
  double high;
  /* Names for the integers 0, 1, 2..., which then are the bounds. */
  const char* const* categories;
  /* For each axis, NULL or one name a position. */
  const char* const* labels[ENVRACK_MAX_RANK];
  /* [1.1] Names a public signal that this component has already declared. The host refuses a
   * component that edits that signal and not this one. Use it for a new column of a list, and name
   * the list's count. An older component that drops or moves entries then cannot leave the new
   * column misaligned. */
  const char* edited_with;
  /* [1.1] Makes this public FLAG signal the mask of the integer action of that name, which any
   * component may have declared. It holds, for each element of the action, one flag for each value
   * from the low bound to the high: 1 if the next step may sensibly choose it. Each element must
   * have such a value. A mask is advice, so the host accepts the others too. An action has at most
   * one. */
  const char* mask_of;
} envrack_signal;

/* How a component uses a signal that another one declared. */
typedef int32_t envrack_access;
enum {
  ENVRACK_READ = 0,
  ENVRACK_READ_PREVIOUS = 1, /* As it stood before this step. */
  ENVRACK_READ_INITIAL = 2,  /* As it stood after the reset. */
  ENVRACK_EDIT = 3           /* Read and write: for an exchange, and for a policy's actions. */
};

/* Indexes `envrack_lanes.columns`. It is local to the component that received it. */
typedef int32_t envrack_handle;
#define ENVRACK_NO_HANDLE (-1)

#endif
