/* An env that walks along the table `bars`, and has the one fault that its parameter names. */
#include <envrack/envrack.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ACTION, TIME, EQUITY, DONE, ROW, SEEN, VIEW }; /* The handles, in order of declaration. */

typedef struct {
  const char* fault;
  const envrack_table* bars;
  const double *open, *close;
  double mean, highest, birth;
} Model;

static int models_made;
static int calls_made;

static int has(const Model* model, const char* fault) { return !strcmp(model->fault, fault); }

static void declare(const envrack_host* host, const char* name, envrack_type type, uint32_t flags,
                    uint32_t length, double high) {
  const envrack_signal signal = {.struct_size = sizeof signal,
                                 .type = type,
                                 .name = name,
                                 .flags = flags,
                                 .rank = length > 1,
                                 .shape = {length > 1 ? length : 0},
                                 .high = high};
  host->declare(host, &signal);
}

static const double* column(const envrack_table* table, const char* name) {
  const envrack_column* const* at = table->columns;
  while (strcmp((*at)->name, name) != 0) ++at;
  return (*at)->values;
}

static envrack_status create(const envrack_component* self, const envrack_host* host, void** made) {
  if (self->flags & ENVRACK_COMPONENT_EXTERNAL) abort();
  Model* model = *made = calloc(1, sizeof *model);
  model->fault = host->parameter(host, "fault")->text;
  if (has(model, "crash_in_create")) abort();
  model->birth = ++models_made;
  model->bars = host->find_table(host, "bars");
  model->open = column(model->bars, "open");
  model->close = column(model->bars, "close");
  for (uint64_t row = 0; row < model->bars->rows; ++row) {
    model->mean += model->close[row] / (double)model->bars->rows;
    model->highest = fmax(model->highest, model->close[row]);
  }
  declare(host, "action", ENVRACK_I64, ENVRACK_SIGNAL_ACTION, 1, 2);
  declare(host, has(model, "no_clock") ? "when" : "time",
          has(model, "whole_number_clock") ? ENVRACK_I64 : ENVRACK_TIME, 0, 1, 0);
  declare(host, "equity", ENVRACK_F64, 0, 1, 0);
  declare(host, "done", ENVRACK_FLAG, ENVRACK_SIGNAL_TRUNCATES, 1, 0);
  declare(host, "row", ENVRACK_I64, ENVRACK_SIGNAL_PRIVATE, 1, 0);
  declare(host, "seen", ENVRACK_F64, ENVRACK_SIGNAL_PRIVATE, 1, 0);
  declare(host, "view", ENVRACK_F64,
          ENVRACK_SIGNAL_OBSERVED | ENVRACK_SIGNAL_DERIVED | ENVRACK_SIGNAL_FINITE, 2, 1e9);
  return ENVRACK_OK;
}

static void destroy(void* model) {
  if (has(model, "crash_in_destroy") && ((Model*)model)->birth == 1 && calls_made) abort();
  free(model);
}

#define AT(type, handle) ((type*)lanes->columns[handle])[i]

static envrack_status reset(const void* self, const envrack_lanes* lanes) {
  const Model* model = self;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    AT(int64_t, ROW) = (int64_t)(envrack_random_key(lanes, i) % (model->bars->rows - 40));
    AT(int64_t, TIME) = model->bars->known_at[AT(int64_t, ROW)];
    AT(double, EQUITY) = 100;
    if (!has(model, "leaks_across_resets")) *(double*)lanes->objects[i] = 0;
  }
  return ENVRACK_OK;
}

static envrack_status validate(const void* model, const envrack_lanes* lanes) {
  for (uint32_t i = lanes->begin; has(model, "picky") && i < lanes->end; ++i) {
    if (AT(int64_t, ACTION) == 2) return lanes->fail(lanes, ENVRACK_REFUSED, i, "not 2");
  }
  return ENVRACK_OK;
}

static double gain_of(const Model* model, const envrack_lanes* lanes, uint32_t i) {
  const int64_t row = AT(int64_t, ROW);
  const double gain = (double)AT(int64_t, ACTION) * (model->close[row] - model->close[row - 1]);
  if (has(model, "huge_reward")) return 1e60;
  if (has(model, "no_reward")) return 0;
  if (has(model, "global_state")) return ++calls_made;
  if (has(model, "unsteady_create")) return model->birth * gain;
  if (has(model, "by_vectors")) return gain + lanes->vectors;
  if (has(model, "by_recording")) return gain + lanes->recording;
  if (has(model, "by_lane_number")) return gain + i;
  if (has(model, "by_first_lane")) return ((double*)lanes->columns[SEEN])[lanes->begin];
  return gain + 0.001 * *(double*)lanes->objects[i];
}

static envrack_status step(const void* self, const envrack_lanes* lanes) {
  const Model* model = self;
  if (has(model, "crash") || (has(model, "crash_alone") && lanes->seed[0] == 3)) abort();
  if (has(model, "error")) return lanes->fail(lanes, ENVRACK_FAILED, lanes->begin, "no good");
  if (has(model, "exit")) exit(0);
  if (has(model, "chatty")) puts("3 not a verdict");
  if (has(model, "rounding")) fesetround(FE_UPWARD);
  if (has(model, "crash_in_destroy")) calls_made = 1;
  for (volatile int hang = has(model, "hang"); hang;) continue;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    if (lanes->step[i] <= 30) ++AT(int64_t, ROW);
    AT(int64_t, TIME) = model->bars->known_at[AT(int64_t, ROW)];
    AT(double, SEEN) += (double)AT(int64_t, ACTION);
    AT(double, EQUITY) += gain_of(model, lanes, i);
    AT(uint8_t, DONE) = lanes->step[i] == 30 && !has(model, "endless");
    *(double*)lanes->objects[i] += 1;
  }
  return ENVRACK_OK;
}

static double sight_of(const Model* model, int64_t row, int64_t step) {
  const double* close = model->close;
  if (has(model, "nan") && step == 20) return NAN;
  if (has(model, "out_of_bounds") && step == 20) return -1;
  if (has(model, "next_close")) return close[row + 1];
  if (has(model, "next_direction")) return close[row + 1] > close[row];
  if (has(model, "next_colour")) return close[row + 1] > model->open[row + 1];
  if (has(model, "late_peek") && step > 20) return close[row + 1];
  if (has(model, "whole_mean")) return close[row] / model->mean;
  if (has(model, "whole_maximum")) return close[row] / model->highest;
  return close[row];
}

static envrack_status observe(const void* model, const envrack_lanes* lanes) {
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    double* view = (double*)lanes->columns[VIEW] + 2 * (size_t)i;
    view[0] = sight_of(model, AT(int64_t, ROW), lanes->step[i]);
    if (!has(model, "unfilled")) view[1] = AT(double, SEEN);
    if (has(model, "overrun")) view[2] = 0;
    if (has(model, "impure")) AT(double, SEEN) += 1;
  }
  return ENVRACK_OK;
}

static envrack_status open_object(const void* model, const envrack_lanes* lanes) {
  (void)model;
  lanes->objects[lanes->begin] = calloc(1, sizeof(double));
  return ENVRACK_OK;
}

static void close_object(const void* model, void* object) {
  (void)model;
  free(object);
}

static envrack_status save(const void* model, const envrack_lanes* lanes,
                           const envrack_sink* sink) {
  (void)model;
  sink->write(sink, lanes->objects[lanes->begin], sizeof(double));
  return ENVRACK_OK;
}

static envrack_status load(const void* model, const envrack_lanes* lanes, const void* bytes,
                           uint64_t size) {
  if (!has(model, "forgetful_load")) memcpy(lanes->objects[lanes->begin], bytes, size);
  return ENVRACK_OK;
}

static const void* extension(const envrack_component* self, const char* id) {
  static const envrack_ext_lane_object objects = {sizeof objects, open_object, close_object, save,
                                                  load};
  (void)self;
  return strcmp(id, ENVRACK_EXT_LANE_OBJECT) == 0 ? &objects : NULL;
}

#define WALK(type, how)                                                                       \
  {                                                                                           \
    .struct_size = sizeof(envrack_component), .kind = ENVRACK_KIND_ENV, .name = (type),       \
    .version = "1.0.0", .summary = "A walk.", .flags = (how),                                 \
    .schema = "{\"properties\": {\"fault\": {\"type\": \"string\", \"default\": \"none\"}}}", \
    .create = create, .destroy = destroy, .reset = reset, .validate = validate, .step = step, \
    .observe = observe, .extension = extension                                                \
  }

static const envrack_component walk = WALK("walk", 0);
static const envrack_component outside = WALK("outside", ENVRACK_COMPONENT_EXTERNAL);

ENVRACK_C_PLUGIN(&walk, &outside)
