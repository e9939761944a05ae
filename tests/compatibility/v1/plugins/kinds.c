/* One component of each kind, which between them use every service and every ability of ABI 1.0.
 * A tank is filled by pushes, at a level that a source gives by the hour.
 * With -DREVISION=1 the reward keeps its total in cents, and migrates to that. */
#include <envrack/envrack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef REVISION
#define REVISION 0
#endif

enum { MOST_ROWS = 64 };
#define AT(type, handle) ((type*)lanes->columns[m->handle])
#define EACH_LANE for (uint32_t i = lanes->begin; i < lanes->end; ++i)
#define STAGE(name) static envrack_status name(const void* shared, const envrack_lanes* lanes)
#define MODEL const model* m = shared

typedef struct {
  const envrack_table* table;
  uint64_t rows, shown;
  int64_t start, period, first;
  double cap, factor;
  envrack_handle row, time, level, draw, idled, spent, offset, action, again, push, stock, before,
      initial, fills, out, total;
} model;

static envrack_handle declare(const envrack_host* host, const char* name, envrack_type type,
                              uint32_t flags) {
  const envrack_signal signal = {
      .struct_size = sizeof signal, .type = type, .name = name, .flags = flags};
  return host->declare(host, &signal);
}

/* The source: row n holds the level 10 n. */

static envrack_status publish(const model* m, const envrack_host* host) {
  int64_t stamps[MOST_ROWS], known_at[MOST_ROWS];
  double levels[MOST_ROWS];
  for (uint64_t row = 0; row < m->shown; ++row) {
    stamps[row] = m->start + (int64_t)row * m->period;
    known_at[row] = stamps[row] + m->period;
    levels[row] = 10.0 * (double)row;
  }
  const envrack_column column = {
      .struct_size = sizeof column, .type = ENVRACK_F64, .name = "level", .values = levels};
  const envrack_column* const columns[] = {&column, NULL};
  const envrack_table table = {.struct_size = sizeof table,
                               .flags = m->shown < m->rows ? ENVRACK_TABLE_OPEN : 0,
                               .rows = m->shown,
                               .stamps = stamps,
                               .known_at = known_at,
                               .period = m->period,
                               .columns = columns};
  return host->publish_table(host, NULL, &table) != NULL ? ENVRACK_OK : ENVRACK_FAILED;
}

static envrack_status make_source(model* m, const envrack_host* host) {
  m->rows = (uint64_t)host->parameter(host, "rows")->number;
  m->shown = host->parameter(host, "live")->number != 0 ? 3 : m->rows;
  if (!host->parse_time(host, host->parameter(host, "clock.0")->text, &m->start) ||
      !host->parse_duration(host, host->parameter(host, "clock")->items[1]->text, &m->period)) {
    return host->fail(host, ENVRACK_REFUSED, "clock", "give a time and a duration");
  }
  host->notice(host, host->resolve_path(host, "beside"));
  return host->cancelled(host) ? ENVRACK_CANCELLED : publish(m, host);
}

static envrack_status grow(void* own, const envrack_host* host, int64_t time, int64_t timeout) {
  model* m = own;
  if (timeout == 0 || time == INT64_MIN) return ENVRACK_OK;
  ++m->shown;
  return publish(m, host);
}

/* The env: it starts where the feature is warm, plus a setting, and moves on a row in each pass. */

static envrack_status make_env(model* m, const envrack_host* host) {
  const envrack_value reward = {
      .struct_size = sizeof reward, .kind = ENVRACK_VALUE_TEXT, .text = "v1_gain"};
  host->publish_constant(host, ENVRACK_DEFAULT_REWARD, &reward);
  m->table = host->find_table(host, host->table_name_at(host, 0));
  m->row = declare(host, "row", ENVRACK_I32, ENVRACK_SIGNAL_PRIVATE);
  m->time = declare(host, "time", ENVRACK_TIME, ENVRACK_SIGNAL_INFO);
  m->level = declare(host, "level", ENVRACK_F64, 0);
  m->draw = declare(host, "draw", ENVRACK_F64, 0);
  m->idled = declare(host, "idled", ENVRACK_FLAG, ENVRACK_SIGNAL_KEPT);
  m->offset = declare(host, "offset", ENVRACK_I64, ENVRACK_SIGNAL_SETTING);
  m->spent = declare(host, "spent", ENVRACK_FLAG, ENVRACK_SIGNAL_TRUNCATES);
  return ENVRACK_OK;
}

static envrack_status ready_env(void* own, const envrack_host* host) {
  model* m = own;
  while (m->table->known_at[m->first] < host->warm_time(host, NULL)) ++m->first;
  return ENVRACK_OK;
}

static void stand_on(const model* m, const envrack_lanes* lanes, uint32_t i, int64_t row) {
  AT(int32_t, row)[i] = (int32_t)row;
  AT(int64_t, time)[i] = m->table->known_at[row];
  AT(double, level)[i] = ((const double*)m->table->columns[0]->values)[row];
  AT(double, draw)[i] = envrack_uniform(envrack_mix(envrack_random_key(lanes, i), 0));
  AT(uint8_t, spent)[i] = (uint64_t)row + 1 == m->table->rows && m->table->flags == 0;
}

STAGE(reset_env) {
  MODEL;
  EACH_LANE stand_on(m, lanes, i, m->first + AT(int64_t, offset)[i]);
  return ENVRACK_OK;
}

STAGE(advance_env) {
  MODEL;
  EACH_LANE stand_on(m, lanes, i, AT(int32_t, row)[i] + 1);
  return ENVRACK_OK;
}

STAGE(idle_env) {
  MODEL;
  EACH_LANE AT(uint8_t, idled)[i] = 1;
  return ENVRACK_OK;
}

static envrack_status view_env(const void* shared, const envrack_lanes* lanes, const char* format,
                               const envrack_sink* sink) {
  MODEL;
  char text[32];
  const int size = snprintf(text, sizeof text, " %g", AT(double, level)[lanes->begin]);
  sink->write(sink, format, strlen(format));
  sink->write(sink, text, (uint64_t)size);
  return ENVRACK_OK;
}

/* The action: it pushes -1, 0, 1 or 5. A push of 1 lasts two passes, and -1 needs stock. */

static envrack_status make_action(model* m, const envrack_host* host) {
  static const char* const choices[] = {"drain", "rest", "trickle", "flood", NULL};
  const envrack_signal action = {.struct_size = sizeof action,
                                 .type = ENVRACK_I64,
                                 .name = "action",
                                 .flags = ENVRACK_SIGNAL_ACTION,
                                 .categories = choices};
  m->action = host->declare(host, &action);
  m->push = declare(host, "push", ENVRACK_F64, 0);
  m->again = declare(host, "again", ENVRACK_FLAG, ENVRACK_SIGNAL_PENDING | ENVRACK_SIGNAL_PRIVATE);
  m->stock = host->use(host, "stock", ENVRACK_F64, 1, ENVRACK_READ);
  host->allow_passes(host, 2);
  return ENVRACK_OK;
}

STAGE(validate_action) {
  MODEL;
  EACH_LANE {
    if (AT(int64_t, action)[i] != 0 || AT(double, stock)[i] > 0) continue;
    return lanes->fail(lanes, ENVRACK_REFUSED, i, "the tank is empty");
  }
  return ENVRACK_OK;
}

STAGE(act_action) {
  MODEL;
  static const double pushes[] = {-1, 0, 1, 5};
  EACH_LANE {
    AT(double, push)[i] = pushes[AT(int64_t, action)[i]];
    AT(uint8_t, again)[i] = AT(int64_t, action)[i] == 2 && lanes->pass == 0;
  }
  return ENVRACK_OK;
}

static envrack_status parse_action(const void* shared, const envrack_lanes* lanes,
                                   envrack_handle action, const char* text, double* value) {
  MODEL;
  if (action != m->action || strcmp(text, "again") != 0) {
    return lanes->fail(lanes, ENVRACK_REFUSED, ENVRACK_NO_LANE, "say 'again'");
  }
  *value = (double)AT(int64_t, action)[lanes->begin];
  return ENVRACK_OK;
}

/* The exchange: it caps a push, and adds it to the stock. A lane's object counts its fills. */

static envrack_status make_exchange(model* m, const envrack_host* host) {
  m->cap = host->find_constant(host, ENVRACK_ALLOW_PREFIX "flooding") != NULL ? 5 : 3;
  m->stock = declare(host, "stock", ENVRACK_F64, ENVRACK_SIGNAL_RESULT);
  m->fills = declare(host, "fills", ENVRACK_I64, ENVRACK_SIGNAL_ZEROED);
  m->push = host->use(host, "push", ENVRACK_F64, 1, ENVRACK_EDIT);
  return ENVRACK_OK;
}

STAGE(reset_exchange) {
  (void)shared;
  EACH_LANE memset(lanes->objects[i], 0, sizeof(int64_t));
  return ENVRACK_OK;
}

STAGE(act_exchange) {
  MODEL;
  EACH_LANE {
    if (AT(double, push)[i] <= m->cap) continue;
    AT(double, push)[i] = m->cap;
    lanes->notice(lanes, "a push was capped");
  }
  return lanes->cancelled(lanes) ? ENVRACK_CANCELLED : ENVRACK_OK;
}

STAGE(step_exchange) {
  MODEL;
  EACH_LANE {
    AT(double, stock)[i] += AT(double, push)[i];
    AT(int64_t, fills)[i] = ++*(int64_t*)lanes->objects[i];
    if (lanes->recording) lanes->emit(lanes, i, "poured", "{\"by\": \"v1\"}");
  }
  return ENVRACK_OK;
}

STAGE(open_count) {
  (void)shared;
  lanes->objects[lanes->begin] = calloc(1, sizeof(int64_t));
  return lanes->objects[lanes->begin] != NULL ? ENVRACK_OK : ENVRACK_FAILED;
}

static void release(const void* shared, void* memory) {
  (void)shared;
  free(memory);
}

static envrack_status save_count(const void* shared, const envrack_lanes* lanes,
                                 const envrack_sink* sink) {
  (void)shared;
  sink->write(sink, lanes->objects[lanes->begin], sizeof(int64_t));
  return ENVRACK_OK;
}

static envrack_status load_count(const void* shared, const envrack_lanes* lanes, const void* bytes,
                                 uint64_t size) {
  (void)shared;
  if (size != sizeof(int64_t)) return ENVRACK_REFUSED;
  memcpy(lanes->objects[lanes->begin], bytes, size);
  return ENVRACK_OK;
}

/* The feature: the level, and how far it has come since the reset. It is warm from row 1. */

static envrack_status make_feature(model* m, const envrack_host* host) {
  static const char* const labels[] = {"level", "rise", NULL};
  const envrack_table* table = host->find_table(host, "levels");
  const envrack_signal* level = host->find_signal(host, "level");
  uint32_t index = 0;
  while (strcmp(host->signal_at(host, index)->name, level->name) != 0) ++index;
  const envrack_signal out = {.struct_size = sizeof out,
                              .type = ENVRACK_F32,
                              .flags = ENVRACK_SIGNAL_OBSERVED | ENVRACK_SIGNAL_DERIVED,
                              .rank = 1,
                              .shape = {2},
                              .low = 0,
                              .high = 1000,
                              .labels = {labels}};
  m->out = host->declare(host, &out);
  m->level = host->use(host, "level", host->signal_at(host, index)->type, 1, ENVRACK_READ);
  m->initial = host->use(host, "level", level->type, 1, ENVRACK_READ_INITIAL);
  host->warm_at(host, table->known_at[1]);
  return ENVRACK_OK;
}

static void* open_pair(const void* shared) {
  (void)shared;
  return malloc(2 * sizeof(float));
}

STAGE(observe_feature) {
  MODEL;
  float* pair = lanes->scratch;
  EACH_LANE {
    pair[0] = (float)AT(double, level)[i];
    pair[1] = (float)(AT(double, level)[i] - AT(double, initial)[i]);
    memcpy(AT(float, out) + 2 * i, pair, 2 * sizeof(float));
  }
  return ENVRACK_OK;
}

/* The reward: all that has been gained so far, as the change in stock times the level. */

static envrack_status make_reward(model* m, const envrack_host* host) {
  m->factor = REVISION == 0 ? 1 : 100;
  m->out = declare(host, NULL, ENVRACK_F64, 0);
  m->total = declare(host, REVISION == 0 ? "total" : "cents", ENVRACK_F64, ENVRACK_SIGNAL_PRIVATE);
  m->level = host->use(host, "level", ENVRACK_F64, 1, ENVRACK_READ);
  m->stock = host->use(host, "stock", ENVRACK_F64, 1, ENVRACK_READ);
  m->before = host->use(host, "stock", ENVRACK_F64, 1, ENVRACK_READ_PREVIOUS);
  return ENVRACK_OK;
}

STAGE(step_reward) {
  MODEL;
  EACH_LANE {
    const double gain = (AT(double, stock)[i] - AT(double, before)[i]) * AT(double, level)[i];
    AT(double, out)[i] = (AT(double, total)[i] += gain * m->factor) / m->factor;
  }
  return ENVRACK_OK;
}

static envrack_status migrate_reward(const void* shared, const envrack_lanes* lanes,
                                     const envrack_old_state* old) {
  MODEL;
  const double* total = old->column(old, "total", ENVRACK_F64, 1);
  if (old->revision != 0 || total == NULL) return ENVRACK_REFUSED;
  EACH_LANE AT(double, total)[i] = total[i] * m->factor;
  return ENVRACK_OK;
}

/* The descriptors. Each one's `user` says how to make it, and what else it can do. */

typedef struct {
  envrack_status (*make)(model* m, const envrack_host* host);
  const char* ids[2];
  const void* tables[2];
} recipe;

static envrack_status create(const envrack_component* self, const envrack_host* host, void** made) {
  model* m = calloc(1, sizeof *m);
  const envrack_status status = m ? ((const recipe*)self->user)->make(m, host) : ENVRACK_FAILED;
  if (status == ENVRACK_OK) {
    *made = m;
  } else {
    free(m);
  }
  return status;
}

static const void* extension(const envrack_component* self, const char* id) {
  const recipe* own = self->user;
  for (int i = 0; i < 2; ++i) {
    if (own->ids[i] != NULL && strcmp(own->ids[i], id) == 0) return own->tables[i];
  }
  return NULL;
}

static const char* const formats[] = {"txt", NULL};
static const envrack_ext_live growing = {sizeof growing, grow, NULL};
static const envrack_ext_live idling = {sizeof idling, NULL, idle_env};
static const envrack_ext_view views = {sizeof views, formats, view_env};
static const envrack_ext_action_text words = {sizeof words, parse_action};
static const envrack_ext_lane_object counts = {sizeof counts, open_count, release, save_count,
                                               load_count};
static const envrack_ext_scratch pairs = {sizeof pairs, open_pair, release};
static const envrack_ext_migrate migration = {sizeof migration, migrate_reward};

static recipe recipes[] = {
    {make_source, {ENVRACK_EXT_LIVE}, {&growing}},
    {make_env, {ENVRACK_EXT_LIVE, ENVRACK_EXT_VIEW}, {&idling, &views}},
    {make_action, {ENVRACK_EXT_ACTION_TEXT}, {&words}},
    {make_exchange, {ENVRACK_EXT_LANE_OBJECT}, {&counts}},
    {make_feature, {ENVRACK_EXT_SCRATCH}, {&pairs}},
    {make_reward, {ENVRACK_EXT_MIGRATE}, {&migration}},
};

#define COMPONENT(title, of_kind, ...)                                   \
  static const envrack_component title = {.struct_size = sizeof title,   \
                                          .kind = (of_kind),             \
                                          .name = #title,                \
                                          .version = "1.0.0",            \
                                          .user = &recipes[(of_kind)-1], \
                                          .create = create,              \
                                          .destroy = free,               \
                                          .extension = extension,        \
                                          __VA_ARGS__}

COMPONENT(v1_ramp, ENVRACK_KIND_SOURCE,
          .schema =
              "{\"properties\": {\"rows\": {\"minimum\": 4, \"maximum\": 64, \"default\": 64},"
              "\"live\": {\"default\": false},"
              "\"clock\": {\"default\": [\"2024-01-01\", \"1h\"]}}}");
COMPONENT(v1_hours, ENVRACK_KIND_ENV, .ready = ready_env, .reset = reset_env,
          .advance = advance_env);
COMPONENT(v1_push, ENVRACK_KIND_ACTION, .validate = validate_action, .act = act_action);
COMPONENT(v1_tank, ENVRACK_KIND_EXCHANGE, .reset = reset_exchange, .act = act_exchange,
          .step = step_exchange);
COMPONENT(v1_gauge, ENVRACK_KIND_FEATURE, .observe = observe_feature);
COMPONENT(v1_gain, ENVRACK_KIND_REWARD, .state_revision = REVISION, .step = step_reward);

ENVRACK_C_PLUGIN(&v1_ramp, &v1_hours, &v1_push, &v1_tank, &v1_gauge, &v1_gain)
