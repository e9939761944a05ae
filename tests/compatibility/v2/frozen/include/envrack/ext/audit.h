/* Lets `envrack check` test a rule of a domain: that signals agree with the events that explain
 * them, for one. The check plays at random with events on, and asks every component that has this.
 *
 * A manifest need not name its auditor. share/envrack/check/auditors.json lists features that the
 * check adds by itself: under the line that reports them, each with the `signals` that a manifest
 * must have, and with edits to `set`, by the type of env that they suit. */
#ifndef ENVRACK_EXT_AUDIT_H
#define ENVRACK_EXT_AUDIT_H

#include "../lanes.h"
#include "../value.h"

#define ENVRACK_EXT_AUDIT "envrack.audit/1"

/* A constant: the manifest's `intended_leaks`, if it has any. Each is the name of an observation,
 * or that and a column's label after a dot, which is meant to tell the future. */
#define ENVRACK_INTENDED_LEAKS "intended_leaks"

enum {
  ENVRACK_AUDIT_OK = 0,
  ENVRACK_AUDIT_WARNING = 1,
  ENVRACK_AUDIT_SKIPPED = 2, /* There was nothing to judge. */
  ENVRACK_AUDIT_FAILED = 3
};

/* Every call gets the same scratch, so a record of the whole play may be kept there. */
typedef struct envrack_ext_audit {
  uint32_t struct_size;
  /* [the thread that called the rack] Follows each step, and no reset. `lanes` holds exactly one
   * lane. `events` is a list of all that the step sent for it, in order: each is an object, whose
   * `key` is the event's name. It may change the component's own signals. To fail the check, call
   * `lanes->fail`: the host adds the lane and the step. */
  envrack_status (*inspect)(const void* model, const envrack_lanes* lanes,
                            const envrack_value* events);
  /* [the thread that called the rack] Ends the play, for all lanes, and may fail likewise. Writes
   * one line on what was shown. `*outcome` is an ENVRACK_AUDIT_*, and starts as OK. */
  envrack_status (*conclude)(const void* model, const envrack_lanes* lanes,
                             const envrack_sink* sink, int32_t* outcome);
} envrack_ext_audit;

#endif
