/* A feature that shows `scale` times the sum of all closes, which it precomputes. Each `make` logs
 * how many rows it read to the file LOG. With `picky` it declines every earlier result. */
#include <envrack/envrack.h>
#include <envrack/ext/precompute.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  uint64_t rows;
  double sum;
} Total;

typedef struct {
  envrack_handle out;
  double shown;
} Model;

static envrack_status make(void* context, const void* earlier, void** result) {
  const envrack_host* host = context;
  if (earlier != NULL && host->parameter(host, "picky") != NULL) return ENVRACK_OK;
  const envrack_table* bars = host->find_table(host, "bars");
  Total* total = calloc(1, sizeof *total);
  if (earlier != NULL) *total = *(const Total*)earlier;
  FILE* log = fopen(LOG, "a");
  fprintf(log, "%d\n", (int)(bars->rows - total->rows));
  fclose(log);
  for (; total->rows < bars->rows; ++total->rows) {
    total->sum += ((const double*)bars->columns[3]->values)[total->rows];
  }
  host->notice(host, "it has added them up");
  *result = total;
  return ENVRACK_OK;
}

static envrack_status create(const envrack_component* self, const envrack_host* host, void** out) {
  static const char* const ignored[] = {"scale", NULL};
  const envrack_signal value = {.struct_size = sizeof value,
                                .type = ENVRACK_F64,
                                .flags = ENVRACK_SIGNAL_DERIVED | ENVRACK_SIGNAL_OBSERVED};
  const envrack_precomputation wanted = {sizeof wanted, "total", ignored, (void*)host, make, free};
  const envrack_ext_precompute* service = host->extension(host, ENVRACK_EXT_PRECOMPUTE);
  const Total* total = service->obtain(host, &wanted);
  (void)self;
  if (total == NULL) return ENVRACK_FAILED;
  Model* model = malloc(sizeof *model);
  model->out = host->declare(host, &value);
  model->shown = host->parameter(host, "scale")->number * total->sum;
  *out = model;
  return ENVRACK_OK;
}

static envrack_status observe(const void* erased, const envrack_lanes* lanes) {
  const Model* model = erased;
  ((double*)lanes->columns[model->out])[lanes->begin] = model->shown;
  return ENVRACK_OK;
}

static const envrack_component feature = {
    .struct_size = sizeof feature,
    .kind = ENVRACK_KIND_FEATURE,
    .name = "summed",
    .version = "1",
    .summary = "For a test of one lane",
    .schema = "{\"type\": \"object\", \"additionalProperties\": true}",
    .create = create,
    .destroy = free,
    .observe = observe};
ENVRACK_C_PLUGIN(&feature)
