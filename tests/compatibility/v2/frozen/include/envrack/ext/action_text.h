/* Reads an action from text whose meaning depends on the lane, such as a name that is on offer in
 * this episode alone. The host asks only when the text is no number and no fixed category. */
#ifndef ENVRACK_EXT_ACTION_TEXT_H
#define ENVRACK_EXT_ACTION_TEXT_H

#include "../lanes.h"

#define ENVRACK_EXT_ACTION_TEXT "envrack.action-text/1"

typedef struct envrack_ext_action_text {
  uint32_t struct_size;
  /* [the thread that called the rack] `lanes` holds exactly one lane, and `action` is one of the
   * component's action signals. Changes no state. A refusal says what would be accepted. */
  envrack_status (*parse)(const void* model, const envrack_lanes* lanes, envrack_handle action,
                          const char* text, double* value);
} envrack_ext_action_text;

#endif
