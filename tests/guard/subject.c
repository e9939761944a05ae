/* A reward and a feature with state, and with a mistake that a test chooses when it compiles them.
 *
 * MISTAKE is a statement. It runs in the stage WHERE, for lane LANE, while the file TRIGGER exists.
 */
#include <assert.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <envrack/envrack.h>
#include <envrack/ext/migrate.h>

enum { nowhere, in_create, in_ready, in_destroy, in_reset, in_step, in_observe, in_migrate };

#ifndef WHERE
#define WHERE nowhere
#define MISTAKE
#endif
#ifndef TRIGGER
#define TRIGGER "/"
#endif
#ifndef LANE
#define LANE 0
#endif
#ifndef GAIN
#define GAIN 1
#endif
#ifndef REVISION
#define REVISION 0
#endif
#ifndef FLAGS
#define FLAGS 0
#endif

static double* volatile nothing;
static double unused;

#define STUMBLE(stage, lane, written)                                     \
  if (WHERE == (stage) && (lane) == LANE && access(TRIGGER, F_OK) == 0) { \
    double* value = (written);                                            \
    MISTAKE;                                                              \
    (void)value;                                                          \
  }

/* Revision 0 keeps `total` in money, and later ones keep it in cents. */
static const double unit = REVISION == 0 ? 1 : 100;
static const char* const total_name = REVISION == 0 ? "total" : "cents";

typedef struct {
  int is_reward;
  double gain;
  envrack_handle equity, last, total, output;
} model;

static double* column(const envrack_lanes* lanes, envrack_handle handle) {
  return lanes->columns[handle];
}

int recurse(int depth) {
  volatile char room[4096] = {0};
  return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

static envrack_status create(const envrack_component* self, const envrack_host* host, void** out) {
  envrack_signal signal = {.struct_size = sizeof signal, .type = ENVRACK_F64};
  model* m = malloc(sizeof *m);
  m->is_reward = self->kind == ENVRACK_KIND_REWARD;
  m->gain = GAIN * host->parameter(host, "gain")->number;
  m->equity = host->use(host, "equity", ENVRACK_F64, 1, ENVRACK_READ);
  signal.flags = m->is_reward ? 0 : ENVRACK_SIGNAL_OBSERVED | ENVRACK_SIGNAL_DERIVED;
  m->output = host->declare(host, &signal);
  signal.flags = ENVRACK_SIGNAL_PRIVATE;
  signal.name = "last";
  m->last = host->declare(host, &signal);
  signal.name = total_name;
  m->total = host->declare(host, &signal);
  *out = m;
  {
    const envrack_lanes* lanes = NULL;
    (void)lanes;
    STUMBLE(in_create, LANE, &unused)
  }
  return ENVRACK_OK;
}

static envrack_status ready(void* shared, const envrack_host* host) {
  const envrack_lanes* lanes = NULL;
  const model* m = shared;
  STUMBLE(in_ready, LANE, &unused)
  return ENVRACK_OK;
}

static envrack_status close_model(const model* m) {
  const envrack_lanes* lanes = NULL;
  STUMBLE(in_destroy, LANE, &unused)
  return ENVRACK_OK;
}

static void destroy(void* shared) {
  close_model(shared);
  free(shared);
}

static envrack_status reset(const void* shared, const envrack_lanes* lanes) {
  const model* m = shared;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    column(lanes, m->last)[i] = column(lanes, m->equity)[i];
    STUMBLE(in_reset, i, &column(lanes, m->total)[i])
  }
  return ENVRACK_OK;
}

static envrack_status step(const void* shared, const envrack_lanes* lanes) {
  const model* m = shared;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    const double change = column(lanes, m->equity)[i] - column(lanes, m->last)[i];
    double* total = &column(lanes, m->total)[i];
    column(lanes, m->last)[i] = column(lanes, m->equity)[i];
    *total += unit * change;
    if (m->is_reward) column(lanes, m->output)[i] = m->gain * (change + *total / unit / 8);
    if (m->is_reward && lanes->recording) lanes->emit(lanes, i, "paid", "{\"by\": \"subject\"}");
    STUMBLE(in_step, i, m->is_reward ? &column(lanes, m->output)[i] : total)
  }
  return ENVRACK_OK;
}

static envrack_status observe(const void* shared, const envrack_lanes* lanes) {
  const model* m = shared;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    column(lanes, m->output)[i] = m->gain * column(lanes, m->total)[i] / unit;
    STUMBLE(in_observe, i, &column(lanes, m->output)[i])
  }
  return ENVRACK_OK;
}

static envrack_status migrate(const void* shared, const envrack_lanes* lanes,
                              const envrack_old_state* old) {
  const model* m = shared;
  const double* money = old->column(old, "total", ENVRACK_F64, 1);
  if (money == NULL) return lanes->fail(lanes, ENVRACK_REFUSED, ENVRACK_NO_LANE, "no total");
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    column(lanes, m->total)[i] = unit * money[i];
    STUMBLE(in_migrate, i, &unused)
  }
  return ENVRACK_OK;
}

static const void* extension(const envrack_component* self, const char* id) {
  static const envrack_ext_migrate migration = {sizeof migration, migrate};
  return strcmp(id, ENVRACK_EXT_MIGRATE) == 0 ? &migration : NULL;
}

#define SUBJECT(its_kind, its_observe)                                                       \
  {                                                                                          \
    .struct_size = sizeof(envrack_component), .kind = (its_kind), .name = "subject",         \
    .version = "1.0.0", .summary = "For tests.", .flags = FLAGS, .state_revision = REVISION, \
    .schema = "{\"properties\": {\"gain\": {\"type\": \"number\", \"default\": 1}}}",        \
    .create = create, .ready = ready, .destroy = destroy, .reset = reset, .step = step,      \
    .observe = (its_observe), .extension = extension                                         \
  }

static const envrack_component reward = SUBJECT(ENVRACK_KIND_REWARD, NULL);
static const envrack_component feature = SUBJECT(ENVRACK_KIND_FEATURE, observe);

ENVRACK_C_PLUGIN(&reward, &feature)
