/* State that cannot be flat, such as a connection: one object a lane, in `envrack_lanes.objects`.
 *
 * An object outlives the model that opened it when a swap or new data rebuilds the component, so
 * it must not point into the model. Every function runs on the thread that called the rack. */
#ifndef ENVRACK_EXT_LANE_OBJECT_H
#define ENVRACK_EXT_LANE_OBJECT_H

#include "../lanes.h"

#define ENVRACK_EXT_LANE_OBJECT "envrack.lane-object/1"

/* `lanes` holds exactly one lane. */
typedef struct envrack_ext_lane_object {
  uint32_t struct_size;
  /* Stores a new object in lanes->objects[lanes->begin]. Signals hold nothing yet. */
  envrack_status (*open)(const void* model, const envrack_lanes* lanes);
  void (*close)(const void* model, void* object);
  /* Both NULL if the object cannot be saved; snapshots and clones are then refused. `load` fills a
   * newly opened object. */
  envrack_status (*save)(const void* model, const envrack_lanes* lanes, const envrack_sink* sink);
  envrack_status (*load)(const void* model, const envrack_lanes* lanes, const void* bytes,
                         uint64_t size);
} envrack_ext_lane_object;

#endif
