/* Shows one lane in another form: "json" for a language model, "ppm" (binary P6) for a picture, or
 * a file format of the component's domain, named by its usual extension.
 *
 * [1.1] A format that ends in a colon takes an argument: a component that lists "grade:" is asked
 * for any that starts so. The host does not list such a format to its callers. */
#ifndef ENVRACK_EXT_VIEW_H
#define ENVRACK_EXT_VIEW_H

#include "../lanes.h"

#define ENVRACK_EXT_VIEW "envrack.view/1"

typedef struct envrack_ext_view {
  uint32_t struct_size;
  const char* const* formats;
  /* [the thread that called the rack] `lanes` holds exactly one lane. Changes no state. */
  envrack_status (*write)(const void* model, const envrack_lanes* lanes, const char* format,
                          const envrack_sink* sink);
} envrack_ext_view;

#endif
