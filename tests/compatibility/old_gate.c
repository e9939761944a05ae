/* A gate as one was written for ABI 1.0. It drops sales, and knows no ids or flags. */
#include <envrack/envrack.h>

enum { COUNT, SIZE, UNIT };

static envrack_status create(const envrack_component* self, const envrack_host* host, void** made) {
  (void)self, (void)made;
  host->use(host, "order_count", ENVRACK_I64, 1, ENVRACK_EDIT);
  host->use(host, "order_size", ENVRACK_F64, 1, ENVRACK_EDIT);
  host->use(host, "order_unit", ENVRACK_I64, 1, ENVRACK_EDIT);
  return ENVRACK_OK;
}

static envrack_status act(const void* model, const envrack_lanes* lanes) {
  int64_t* count = lanes->columns[COUNT];
  const double* size = lanes->columns[SIZE];
  (void)model;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) count[i] = size[i] < 0 ? 0 : count[i];
  return ENVRACK_OK;
}

static const envrack_component component = {.struct_size = sizeof component,
                                            .kind = ENVRACK_KIND_EXCHANGE,
                                            .name = "old_gate",
                                            .create = create,
                                            .act = act};

ENVRACK_C_PLUGIN(&component)
