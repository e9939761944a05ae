/* An env, a feature and a policy, which between them use all that ABI 1.1 added.
 * A dial stands at 0 to 3, and is turned down, left alone or turned up. */
#include <envrack/envrack.h>
#include <envrack/ext/outline.h>
#include <envrack/ext/policy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLACES = 4, TURNS = 3, LAST_STEP = 20 };
#define AT(type, handle) ((type*)lanes->columns[m->handle])
#define EACH_LANE for (uint32_t i = lanes->begin; i < lanes->end; ++i)
#define STAGE(name) static envrack_status name(const void* shared, const envrack_lanes* lanes)
#define MODEL const model* m = shared
#define DECLARE(...) \
  host->declare(host, &(envrack_signal){.struct_size = sizeof(envrack_signal), __VA_ARGS__})

typedef struct {
  const float* squares;
  envrack_handle turn, allowed, dial, lamps, turns, over, out, rising;
} model;

static envrack_status make_env(model* m, const envrack_host* host) {
  static const char* const names[] = {"down", "stay", "up", NULL};
  m->turn = DECLARE(.type = ENVRACK_I64, .name = "action", .flags = ENVRACK_SIGNAL_ACTION,
                    .categories = names);
  m->allowed = DECLARE(.type = ENVRACK_FLAG, .name = "allowed", .rank = 1, .shape = {TURNS},
                       .mask_of = "action");
  m->dial = DECLARE(.type = ENVRACK_I64, .name = "dial");
  m->turns = DECLARE(.type = ENVRACK_I64, .name = "turns", .edited_with = "dial");
  m->lamps = DECLARE(.type = ENVRACK_U8, .name = "lamps", .flags = ENVRACK_SIGNAL_OBSERVED,
                     .rank = 1, .shape = {PLACES}, .low = 0, .high = 255);
  m->over = DECLARE(.type = ENVRACK_FLAG, .name = "over", .flags = ENVRACK_SIGNAL_TRUNCATES);
  return ENVRACK_OK;
}

static void set_dial(const model* m, const envrack_lanes* lanes, uint32_t i, int64_t place) {
  AT(int64_t, dial)[i] = place;
  for (int at = 0; at < PLACES; ++at) AT(uint8_t, lamps)[PLACES * i + at] = at == place ? 200 : 0;
  const uint8_t allowed[TURNS] = {place > 0, 1, place < PLACES - 1};
  memcpy(AT(uint8_t, allowed) + TURNS * i, allowed, TURNS);
}

STAGE(reset_env) {
  MODEL;
  EACH_LANE set_dial(m, lanes, i, 0);
  return ENVRACK_OK;
}

STAGE(advance_env) {
  MODEL;
  EACH_LANE {
    const int64_t turn = AT(int64_t, turn)[i];
    if (AT(uint8_t, allowed)[TURNS * i + turn]) {
      set_dial(m, lanes, i, AT(int64_t, dial)[i] + turn - 1);
    }
    AT(uint8_t, over)[i] = ++AT(int64_t, turns)[i] == LAST_STEP;
    if (lanes->recording) lanes->emit(lanes, i, "turned", "{}");
  }
  return ENVRACK_OK;
}

static envrack_status echo(const void* shared, const envrack_lanes* lanes, const char* format,
                           const envrack_sink* sink) {
  (void)shared;
  (void)lanes;
  sink->write(sink, format, strlen(format));
  return ENVRACK_OK;
}

/* The feature: the square of the dial. Its audit wants one event a step. */

static envrack_status make_squares(void* context, const void* earlier, void** result) {
  float* squares = malloc(PLACES * sizeof(float));
  (void)context;
  (void)earlier;
  if (squares == NULL) return ENVRACK_FAILED;
  for (int at = 0; at < PLACES; ++at) squares[at] = (float)(at * at);
  *result = squares;
  return ENVRACK_OK;
}

static envrack_status make_feature(model* m, const envrack_host* host) {
  const envrack_ext_precompute* service = host->extension(host, ENVRACK_EXT_PRECOMPUTE);
  const envrack_precomputation wanted = {
      .struct_size = sizeof wanted, .name = "squares", .make = make_squares, .destroy = free};
  m->squares = service->obtain(host, &wanted);
  m->dial = host->use(host, "dial", ENVRACK_I64, 1, ENVRACK_READ);
  m->out =
      DECLARE(.type = ENVRACK_F32, .rank = 1, .shape = {1}, .low = 0, .high = 9,
              .flags = ENVRACK_SIGNAL_OBSERVED | ENVRACK_SIGNAL_DERIVED | ENVRACK_SIGNAL_FINITE);
  host->notice(host, host->find_signal(host, "")->name);
  return m->squares != NULL ? ENVRACK_OK : ENVRACK_FAILED;
}

static envrack_status observe_strided(const void* shared, const envrack_lanes* lanes,
                                      uint64_t stride) {
  MODEL;
  EACH_LANE AT(float, out)[i * stride] = m->squares[AT(int64_t, dial)[i]];
  return ENVRACK_OK;
}

STAGE(observe_feature) { return observe_strided(shared, lanes, 1); }

static envrack_status inspect(const void* shared, const envrack_lanes* lanes,
                              const envrack_value* events) {
  (void)shared;
  if (events->items[0] != NULL && strcmp(events->items[0]->key, "turned") == 0) return ENVRACK_OK;
  return lanes->fail(lanes, ENVRACK_FAILED, lanes->begin, "no turn was told of");
}

static envrack_status conclude(const void* shared, const envrack_lanes* lanes,
                               const envrack_sink* sink, int32_t* outcome) {
  (void)shared;
  (void)lanes;
  sink->write(sink, "the dial is worn", 16);
  *outcome = ENVRACK_AUDIT_WARNING;
  return ENVRACK_OK;
}

/* The policy: it turns one way for as long as the mask allows, and then the other. */

static envrack_status make_policy(model* m, const envrack_host* host) {
  m->turn = host->use(host, "action", ENVRACK_I64, 1, ENVRACK_EDIT);
  m->allowed = host->use(host, "allowed", ENVRACK_FLAG, TURNS, ENVRACK_READ);
  m->rising = DECLARE(.type = ENVRACK_FLAG, .name = "rising", .flags = ENVRACK_SIGNAL_PRIVATE);
  return ENVRACK_OK;
}

static void* allocate(const envrack_helper_call* call, uint64_t size) {
  char* text = call->context;
  return strlen(text) + size < 16 ? text + strlen(text) : NULL;
}

static void ignore(const envrack_sink* sink, const void* bytes, uint64_t size) {
  (void)sink;
  (void)bytes;
  (void)size;
}

/* Tells what the host's services gave it. Python joins the two halves of a path. */
static envrack_status ready_policy(void* own, const envrack_host* host) {
  const envrack_ext_outline* outline = host->extension(host, ENVRACK_EXT_OUTLINE);
  const envrack_ext_helper* python = host->extension(host, ENVRACK_EXT_HELPER);
  char answer[16] = "", told[96];
  const envrack_helper_call call = {.struct_size = sizeof call,
                                    .part_count = 1,
                                    .function = "posixpath:split",
                                    .parts = (const void*[]){"up/down"},
                                    .part_sizes = (uint64_t[]){7},
                                    .context = answer,
                                    .allocate = allocate};
  const envrack_sink reason = {.struct_size = sizeof reason, .write = ignore};
  envrack_helper* helper = python->open();
  const envrack_status status = python->call(helper, &call, &reason);
  python->close(helper);
  snprintf(told, sizeof told, "%s sees %s of %.7s", answer,
           host->find_constant(host, ENVRACK_POLICY_OBSERVATIONS)->items[0]->text,
           strstr(outline->text(host), "v2_dial"));
  host->notice(host, told);
  (void)own;
  return status;
}

STAGE(act_policy) {
  MODEL;
  EACH_LANE {
    uint8_t* rising = AT(uint8_t, rising) + i;
    if (!AT(uint8_t, allowed)[TURNS * i + 2 * *rising]) *rising = !*rising;
    AT(int64_t, turn)[i] = 2 * *rising;
  }
  return ENVRACK_OK;
}

/* The descriptors. */

static envrack_status create(const envrack_component* self, const envrack_host* host, void** made) {
  model* m = calloc(1, sizeof *m);
  if (m == NULL) return ENVRACK_FAILED;
  const envrack_status status = self->kind == ENVRACK_KIND_ENV       ? make_env(m, host)
                                : self->kind == ENVRACK_KIND_FEATURE ? make_feature(m, host)
                                                                     : make_policy(m, host);
  if (status == ENVRACK_OK) {
    *made = m;
  } else {
    free(m);
  }
  return status;
}

static const void* extension(const envrack_component* self, const char* id) {
  static const char* const formats[] = {"echo:", NULL};
  static const envrack_ext_view views = {sizeof views, formats, echo};
  static const envrack_ext_strided strided = {sizeof strided, observe_strided};
  static const envrack_ext_audit audit = {sizeof audit, inspect, conclude};
  if (self->kind == ENVRACK_KIND_ENV && strcmp(id, ENVRACK_EXT_VIEW) == 0) return &views;
  if (self->kind == ENVRACK_KIND_FEATURE && strcmp(id, ENVRACK_EXT_STRIDED) == 0) return &strided;
  if (self->kind == ENVRACK_KIND_FEATURE && strcmp(id, ENVRACK_EXT_AUDIT) == 0) return &audit;
  return NULL;
}

#define COMPONENT(title, of_kind, ...)                                 \
  static const envrack_component title = {.struct_size = sizeof title, \
                                          .kind = (of_kind),           \
                                          .name = #title,              \
                                          .version = "1.0.0",          \
                                          .create = create,            \
                                          .destroy = free,             \
                                          .extension = extension,      \
                                          __VA_ARGS__}

COMPONENT(v2_dial, ENVRACK_KIND_ENV, .reset = reset_env, .advance = advance_env);
COMPONENT(v2_square, ENVRACK_KIND_FEATURE, .observe = observe_feature);
COMPONENT(v2_sweep, ENVRACK_KIND_POLICY, .ready = ready_policy, .act = act_policy);

ENVRACK_C_PLUGIN(&v2_dial, &v2_square, &v2_sweep)
