/* A feature that hands the host structs from another time, as its parameter `as` says. Unless told
 * otherwise each one is longer than the host knows, as a later minor version's would be. */
#include <envrack/envrack.h>
#include <string.h>

#define LONGER(type, name) \
  struct {                 \
    type known;            \
    char tail[24];         \
  } name

#ifndef VIEW_SIZE
#define VIEW_SIZE sizeof views
#endif
#ifndef VIEW_WRITE
#define VIEW_WRITE write_view
#endif
#ifndef COMPONENT_SIZE
#define COMPONENT_SIZE sizeof component
#endif
#ifndef FLAGS
#define FLAGS 0
#endif

static envrack_status create(const envrack_component* self, const envrack_host* host, void** made) {
  const char* as = host->parameter(host, "as")->text;
#define IF(word, then, otherwise) (strcmp(as, word) == 0 ? (then) : (otherwise))
  const double seven = 7;
  const LONGER(envrack_column, column) = {
      {IF("short column", 40, sizeof column), IF("column type", 8, ENVRACK_F64), "seven",
       IF("column flag", 2, 0), 1, &seven, NULL, NULL},
      "unknown"};
  const envrack_column* const columns[] = {&column.known, NULL};
  const LONGER(envrack_table, table) = {
      {IF("short table", 40, sizeof table), IF("table flag", 4, 0), 1, NULL, NULL, 0, columns},
      "unknown"};
  const LONGER(envrack_value, value) = {
      {IF("short value", 32, sizeof value), IF("value kind", 6, ENVRACK_VALUE_NUMBER), 7, NULL,
       NULL, NULL},
      "unknown"};
  const LONGER(envrack_signal, signal) = {
      {.struct_size = IF("short signal", 96, sizeof signal),
       .type = IF("signal type", 9, ENVRACK_F64),
       .flags = IF("signal flag", 1U << 30, ENVRACK_SIGNAL_OBSERVED)},
      "unknown"};
  const envrack_table* kept = host->publish_table(host, "sevens", &table.known);
  host->publish_constant(host, "seven", &value.known);
  host->declare(host, &signal.known);
  if (strcmp(as, "twice") == 0) host->declare(host, &signal.known);
  host->use(host, "price", IF("input type", 9, ENVRACK_F64), 1, IF("access", 4, ENVRACK_READ));
  (void)self;
  *made = kept != NULL ? (void*)kept->columns[0]->values : NULL;
  return IF("status", 4, ENVRACK_OK);
}

static envrack_status reset(const void* model, const envrack_lanes* lanes) {
  double* shown = lanes->columns[0];
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) shown[i] = *(const double*)model;
  return ENVRACK_OK;
}

static envrack_status write_view(const void* model, const envrack_lanes* lanes, const char* format,
                                 const envrack_sink* sink) {
  (void)model, (void)lanes;
  sink->write(sink, format, strlen(format));
  return ENVRACK_OK;
}

static const void* extension(const envrack_component* self, const char* id) {
  static const char* const formats[] = {"txt", NULL};
  static const LONGER(envrack_ext_view, views) = {{VIEW_SIZE, formats, VIEW_WRITE}, "unknown"};
  (void)self;
  return strcmp(id, ENVRACK_EXT_VIEW) == 0 ? &views.known : NULL;
}

static const LONGER(envrack_component, component) = {
    {.struct_size = COMPONENT_SIZE,
     .kind = ENVRACK_KIND_FEATURE,
     .name = "grown",
     .schema = "{\"properties\": {\"as\": {\"default\": \"\"}}}",
     .flags = FLAGS,
     .create = create,
     .reset = reset,
     .extension = extension},
    "unknown"};

ENVRACK_C_PLUGIN(&component.known)
