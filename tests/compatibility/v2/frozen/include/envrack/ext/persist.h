/* A lane that outlives its process, as the manifest's section `persist` asks.
 *
 * The host writes a snapshot to a file before and after each step, and a later process goes on from
 * it. By then the live tables have more rows, and may start at a later one. So state should hold
 * times, and not the numbers of rows.
 *
 * A row that came while nobody could decide on it is played as a step of one pass. The action's
 * `act` is left out, and whatever the env and the exchanges read of the action's signals is zero.
 *
 * A reset starts the env, the features, the rewards and the policy afresh. The action and the
 * exchanges are reset only once, and from then on keep their state.
 */
#ifndef ENVRACK_EXT_PERSIST_H
#define ENVRACK_EXT_PERSIST_H

/* The host publishes this constant if the manifest has that section. */
#define ENVRACK_PERSIST_ON "persist.on"

/* An env publishes this constant if its `idle`, of ext/live.h, finds the lane's row again from
 * `time`. The host calls that first. Without it, the live tables must start where they did. */
#define ENVRACK_PERSIST_FINDS_ROW "persist.finds_row"

/* Followed by a name for people: a constant that must be what it was when the file was written. It
 * tells whose file that is, where an "x-harmless" parameter would not. */
#define ENVRACK_PERSIST_SAME_PREFIX "persist.same."

#endif
