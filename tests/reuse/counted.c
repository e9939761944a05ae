/* A feature that shows the answer to one question, and logs each `create` and `destroy` to the file
 * LOG. With TYPE_FLAGS it is a component with those flags. It builds for ABI 1.0 too. */
#include <envrack/envrack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  envrack_handle out;
  double answer;
} Model;

static void note(const char* event) {
  FILE* log = fopen(LOG, "a");
  fprintf(log, "%s\n", event);
  fclose(log);
}

static double number_in(const char* path, const char* file) {
  char name[4096];
  double number = -1;
  snprintf(name, sizeof name, "%s%s", path, file);
  FILE* in = fopen(name, "r");
  if (in != NULL && fscanf(in, "%lf", &number) != 1) number = -1;
  if (in != NULL) fclose(in);
  return number;
}

static double ask(const envrack_host* host, const char* stage) {
  const envrack_value* given = host->parameter(host, stage);
  const char* what = given != NULL ? given->text : "";
  uint32_t count = 0;
  if (strcmp(what, "table") == 0) {
    const envrack_table* table = host->find_table(host, "side");
    return table != NULL ? ((const double*)table->columns[0]->values)[0] : -1;
  }
  if (strcmp(what, "constant") == 0) {
    return host->find_constant(host, "trading.ruin_share")->number;
  }
  if (strcmp(what, "signal") == 0) {
    const envrack_signal* signal = host->find_signal(host, "other");
    return signal != NULL ? (double)signal->shape[0] : -1;
  }
  if (strcmp(what, "warm") == 0) return (double)(host->warm_time(host, NULL) / 3600000000000 % 24);
  if (strcmp(what, "file") == 0) return number_in(host->resolve_path(host, "in/n.txt"), "");
  if (strcmp(what, "folder") == 0) return number_in(host->resolve_path(host, "in"), "/n.txt");
  if (strcmp(what, "variable") == 0) return atof(getenv("COUNTED"));
  while (strcmp(what, "signals") == 0 && host->signal_at(host, count) != NULL) ++count;
  while (strcmp(what, "tables") == 0 && host->table_name_at(host, count) != NULL) ++count;
  return count;
}

static envrack_status create(const envrack_component* self, const envrack_host* host, void** out) {
  const envrack_signal value = {.struct_size = sizeof value,
                                .type = ENVRACK_F64,
                                .flags = ENVRACK_SIGNAL_DERIVED | ENVRACK_SIGNAL_OBSERVED};
  Model* model = malloc(sizeof *model);
  (void)self;
  note("create");
  model->out = host->declare(host, &value);
  model->answer = BUILD + ask(host, "in_create");
  host->notice(host, "counted is here");
  *out = model;
  return ENVRACK_OK;
}

static envrack_status ready(void* model, const envrack_host* host) {
  ((Model*)model)->answer += ask(host, "in_ready");
  return ENVRACK_OK;
}

static void destroy(void* model) {
  note("destroy");
  free(model);
}

static envrack_status observe(const void* erased, const envrack_lanes* lanes) {
  const Model* model = erased;
  for (uint32_t lane = lanes->begin; lane < lanes->end; ++lane) {
    ((double*)lanes->columns[model->out])[lane] = model->answer;
  }
  return ENVRACK_OK;
}

static const envrack_component feature = {
    .struct_size = sizeof feature,
    .kind = ENVRACK_KIND_FEATURE,
    .name = "counted",
    .version = "1",
    .summary = "For a test",
    .schema = "{\"type\": \"object\", \"additionalProperties\": true}",
    .flags = TYPE_FLAGS,
    .create = create,
    .ready = ready,
    .destroy = destroy,
    .observe = observe};
ENVRACK_C_PLUGIN(&feature)
