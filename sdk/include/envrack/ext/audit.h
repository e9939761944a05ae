/* Lets `envrack check` test a rule of a domain: that signals agree with the events that explain
 * them, for one. The check plays at random with events on, and asks every component that has this.
 *
 * A manifest need not name its auditor. share/envrack/check/auditors.json lists features that the
 * check adds by itself, each to any manifest that has all the signals listed with it. */
#ifndef ENVRACK_EXT_AUDIT_H
#define ENVRACK_EXT_AUDIT_H

#include "../lanes.h"
#include "../value.h"

#define ENVRACK_EXT_AUDIT "envrack.audit/1"

typedef struct envrack_ext_audit {
  uint32_t struct_size;
  /* [the thread that called the rack] Follows each step, and no reset. `lanes` holds exactly one
   * lane. `events` is a list of all that the step sent for it, in order: each is an object, whose
   * `key` is the event's name. It may change the component's own signals. To fail the check, call
   * `lanes->fail`: the host adds the lane and the step. */
  envrack_status (*inspect)(const void* model, const envrack_lanes* lanes,
                            const envrack_value* events);
  /* [the thread that called the rack] Ends the play, for all lanes, and may fail likewise. Writes
   * one line on what was shown. Sets `*doubtful` to 1 if that was too little, which is a warning.
   */
  envrack_status (*conclude)(const void* model, const envrack_lanes* lanes,
                             const envrack_sink* sink, int32_t* doubtful);
} envrack_ext_audit;

#endif
