/* Tables that grow while a rack runs.
 *
 * A source publishes a timed table with ENVRACK_TABLE_OPEN in `create`, and again in `grow`, with
 * more rows, or without the flag once no more will come. A row that differs from the one published
 * before is reported and never applied.
 *
 * Between `act` and `advance`, a rack waits until each open table that the env read or published
 * has a row known after the lanes' `time`. It does not wait for other tables, and asks their
 * sources for what has come by then. A reset asks every source, and waits for none. When a table
 * has grown, the components that read it are created again; ext/precompute.h makes that cheap. They
 * must declare the same signals as before, and keep their state and their lane objects.
 *
 * After the wait, the env's `idle` is called once more. A lane in which that raises an ending skips
 * the rest of the pass, so an env can decline a row that it could not foresee. Features and rewards
 * then run as usual. */
#ifndef ENVRACK_EXT_LIVE_H
#define ENVRACK_EXT_LIVE_H

#include "../host.h"
#include "../lanes.h"

#define ENVRACK_EXT_LIVE "envrack.live/1"

/* Either function may be NULL. */
typedef struct envrack_ext_live {
  uint32_t struct_size;
  /* [a thread that called a rack; never two calls at once] For a source, whose model it may change.
   * Publishes the whole of each table that has grown, or nothing. `time` is the newest moment that
   * the rack is about to stand on, or INT64_MIN. If nothing new has come, it should wait for a row
   * for about `timeout` nanoseconds, which may be 0. `host` serves as in `create`, but what it
   * returns is valid for this call alone, and only tables and notices are taken up. */
  envrack_status (*grow)(void* model, const envrack_host* host, int64_t time, int64_t timeout);
  /* [the thread that called the rack] For any other component. Called about once a second for the
   * lanes that wait after their `act`, and once after their step. It may change state. */
  envrack_status (*idle)(const void* model, const envrack_lanes* lanes);
} envrack_ext_live;

#endif
