/* The whole C ABI, without the domains' contracts. Start reading at component.h. */
#ifndef ENVRACK_ENVRACK_H
#define ENVRACK_ENVRACK_H

#include "entry.h"
#include "ext/action_text.h"
#include "ext/audit.h"
#include "ext/data_report.h"
#include "ext/helper.h"
#include "ext/lane_object.h"
#include "ext/live.h"
#include "ext/migrate.h"
#include "ext/outline.h"
#include "ext/persist.h"
#include "ext/policy.h"
#include "ext/precompute.h"
#include "ext/scratch.h"
#include "ext/strided.h"
#include "ext/view.h"
#include "random.h"

#endif
