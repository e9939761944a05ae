/* Pins the ABI on 64-bit systems: this compiles only while every field keeps its offset and type,
 * and every constant its value. A released line never changes, except that SIZE grows when a field
 * is pinned after the others. docs/reference/abi.md has the rules. */
#include <envrack/embed.h>
#include <envrack/envrack.h>
#include <envrack/ext/audit.h>
#include <envrack/ext/helper.h>
#include <envrack/ext/outline.h>
#include <envrack/ext/precompute.h>
#include <envrack/ext/strided.h>
#include <envrack/trading/contract.h>

#define PIN(fact) extern char pinned[(fact) ? 1 : -1]
#define SAME(a, b) __builtin_types_compatible_p(a, b)
#define FIELD(offset, name, type) \
  PIN(offsetof(S, name) == (offset) && SAME(__typeof__(((S*)0)->name), type))
#define SIZE(size) PIN(sizeof(S) == (size))

PIN(ENVRACK_ABI_MAJOR == 1);
PIN(ENVRACK_MAX_RANK == 4);
PIN(ENVRACK_NO_HANDLE == -1);
PIN(ENVRACK_NO_LANE == 4294967295U);
PIN(SAME(envrack_stage, int32_t (*)(const void*, const envrack_lanes*)));
PIN(SAME(envrack_entry_function, const envrack_plugin* (*)(void)));

#define S envrack_sink
FIELD(0, struct_size, uint32_t);
FIELD(8, context, void*);
FIELD(16, write, void (*)(const envrack_sink*, const void*, uint64_t));
SIZE(24);
#undef S

#define S envrack_signal
FIELD(0, struct_size, uint32_t);
FIELD(4, type, int32_t);
FIELD(8, name, const char*);
FIELD(16, description, const char*);
FIELD(24, flags, uint32_t);
FIELD(28, rank, uint32_t);
FIELD(32, shape, uint32_t[4]);
FIELD(48, low, double);
FIELD(56, high, double);
FIELD(64, categories, const char* const*);
FIELD(72, labels, const char* const* [4]);
FIELD(104, edited_with, const char*);
FIELD(112, mask_of, const char*);
SIZE(120);
#undef S

#define S envrack_column
FIELD(0, struct_size, uint32_t);
FIELD(4, type, int32_t);
FIELD(8, name, const char*);
FIELD(16, flags, uint32_t);
FIELD(20, width, uint32_t);
FIELD(24, values, const void*);
FIELD(32, labels, const char* const*);
FIELD(40, categories, const char* const*);
SIZE(48);
#undef S

#define S envrack_table
FIELD(0, struct_size, uint32_t);
FIELD(4, flags, uint32_t);
FIELD(8, rows, uint64_t);
FIELD(16, stamps, const int64_t*);
FIELD(24, known_at, const int64_t*);
FIELD(32, period, int64_t);
FIELD(40, columns, const envrack_column* const*);
SIZE(48);
#undef S

#define S envrack_value
FIELD(0, struct_size, uint32_t);
FIELD(4, kind, int32_t);
FIELD(8, number, double);
FIELD(16, text, const char*);
FIELD(24, key, const char*);
FIELD(32, items, const envrack_value* const*);
SIZE(40);
#undef S

#define S envrack_host
FIELD(0, struct_size, uint32_t);
FIELD(8, context, void*);
FIELD(16, parameter, const envrack_value* (*)(const envrack_host*, const char*));
FIELD(24, parse_time, int32_t (*)(const envrack_host*, const char*, int64_t*));
FIELD(32, parse_duration, int32_t (*)(const envrack_host*, const char*, int64_t*));
FIELD(40, resolve_path, const char* (*)(const envrack_host*, const char*));
FIELD(48, declare, int32_t (*)(const envrack_host*, const envrack_signal*));
FIELD(56, use, int32_t (*)(const envrack_host*, const char*, int32_t, uint32_t, int32_t));
FIELD(64, find_signal, const envrack_signal* (*)(const envrack_host*, const char*));
FIELD(72, signal_at, const envrack_signal* (*)(const envrack_host*, uint32_t));
FIELD(80, find_table, const envrack_table* (*)(const envrack_host*, const char*));
FIELD(88, table_name_at, const char* (*)(const envrack_host*, uint32_t));
FIELD(96, publish_table,
      const envrack_table* (*)(const envrack_host*, const char*, const envrack_table*));
FIELD(104, find_constant, const envrack_value* (*)(const envrack_host*, const char*));
FIELD(112, publish_constant, void (*)(const envrack_host*, const char*, const envrack_value*));
FIELD(120, warm_at, void (*)(const envrack_host*, int64_t));
FIELD(128, warm_time, int64_t (*)(const envrack_host*, const char**));
FIELD(136, allow_passes, void (*)(const envrack_host*, uint32_t));
FIELD(144, notice, void (*)(const envrack_host*, const char*));
FIELD(152, fail, int32_t (*)(const envrack_host*, int32_t, const char*, const char*));
FIELD(160, cancelled, int32_t (*)(const envrack_host*));
FIELD(168, extension, const void* (*)(const envrack_host*, const char*));
SIZE(176);
#undef S

#define S envrack_lanes
FIELD(0, struct_size, uint32_t);
FIELD(4, begin, uint32_t);
FIELD(8, end, uint32_t);
FIELD(12, pass, uint32_t);
FIELD(16, vectors, uint32_t);
FIELD(20, recording, uint32_t);
FIELD(24, columns, void* const*);
FIELD(32, seed, const uint64_t*);
FIELD(40, episode, const int64_t*);
FIELD(48, step, const int64_t*);
FIELD(56, stream, uint64_t);
FIELD(64, objects, void**);
FIELD(72, scratch, void*);
FIELD(80, context, void*);
FIELD(88, emit, void (*)(const envrack_lanes*, uint32_t, const char*, const char*));
FIELD(96, notice, void (*)(const envrack_lanes*, const char*));
FIELD(104, fail, int32_t (*)(const envrack_lanes*, int32_t, uint32_t, const char*));
FIELD(112, cancelled, int32_t (*)(const envrack_lanes*));
SIZE(120);
#undef S

#define S envrack_component
FIELD(0, struct_size, uint32_t);
FIELD(4, kind, int32_t);
FIELD(8, name, const char*);
FIELD(16, version, const char*);
FIELD(24, summary, const char*);
FIELD(32, schema, const char*);
FIELD(40, flags, uint32_t);
FIELD(44, state_revision, uint32_t);
FIELD(48, user, void*);
FIELD(56, create, int32_t (*)(const envrack_component*, const envrack_host*, void**));
FIELD(64, ready, int32_t (*)(void*, const envrack_host*));
FIELD(72, destroy, void (*)(void*));
FIELD(80, reset, envrack_stage);
FIELD(88, validate, envrack_stage);
FIELD(96, act, envrack_stage);
FIELD(104, advance, envrack_stage);
FIELD(112, step, envrack_stage);
FIELD(120, observe, envrack_stage);
FIELD(128, extension, const void* (*)(const envrack_component*, const char*));
SIZE(136);
#undef S

#define S envrack_plugin
FIELD(0, struct_size, uint32_t);
FIELD(4, abi_major, uint16_t);
FIELD(6, abi_minor, uint16_t);
FIELD(8, components, const envrack_component* const*);
SIZE(16);
#undef S

#define S envrack_ext_action_text
FIELD(0, struct_size, uint32_t);
FIELD(8, parse, int32_t (*)(const void*, const envrack_lanes*, int32_t, const char*, double*));
SIZE(16);
#undef S

#define S envrack_ext_lane_object
FIELD(0, struct_size, uint32_t);
FIELD(8, open, int32_t (*)(const void*, const envrack_lanes*));
FIELD(16, close, void (*)(const void*, void*));
FIELD(24, save, int32_t (*)(const void*, const envrack_lanes*, const envrack_sink*));
FIELD(32, load, int32_t (*)(const void*, const envrack_lanes*, const void*, uint64_t));
SIZE(40);
#undef S

#define S envrack_ext_scratch
FIELD(0, struct_size, uint32_t);
FIELD(8, open, void* (*)(const void*));
FIELD(16, close, void (*)(const void*, void*));
SIZE(24);
#undef S

#define S envrack_ext_strided
FIELD(0, struct_size, uint32_t);
FIELD(8, observe, int32_t (*)(const void*, const envrack_lanes*, uint64_t));
SIZE(16);
#undef S

#define S envrack_precomputation
FIELD(0, struct_size, uint32_t);
FIELD(8, name, const char*);
FIELD(16, ignored, const char* const*);
FIELD(24, context, void*);
FIELD(32, make, int32_t (*)(void*, const void*, void**));
FIELD(40, destroy, void (*)(void*));
SIZE(48);
#undef S

#define S envrack_ext_precompute
FIELD(0, struct_size, uint32_t);
FIELD(8, obtain, const void* (*)(const envrack_host*, const envrack_precomputation*));
SIZE(16);
#undef S

#define S envrack_ext_outline
FIELD(0, struct_size, uint32_t);
FIELD(8, text, const char* (*)(const envrack_host*));
SIZE(16);
#undef S

#define S envrack_ext_live
FIELD(0, struct_size, uint32_t);
FIELD(8, grow, int32_t (*)(void*, const envrack_host*, int64_t, int64_t));
FIELD(16, idle, int32_t (*)(const void*, const envrack_lanes*));
SIZE(24);
#undef S

#define S envrack_old_state
FIELD(0, struct_size, uint32_t);
FIELD(4, revision, uint32_t);
FIELD(8, context, void*);
FIELD(16, column, const void* (*)(const envrack_old_state*, const char*, int32_t, uint32_t));
SIZE(24);
#undef S

#define S envrack_ext_migrate
FIELD(0, struct_size, uint32_t);
FIELD(8, migrate, int32_t (*)(const void*, const envrack_lanes*, const envrack_old_state*));
SIZE(16);
#undef S

PIN(ENVRACK_AUDIT_OK == 0);
PIN(ENVRACK_AUDIT_WARNING == 1);
PIN(ENVRACK_AUDIT_SKIPPED == 2);
PIN(ENVRACK_AUDIT_FAILED == 3);

#define S envrack_ext_audit
FIELD(0, struct_size, uint32_t);
FIELD(8, inspect, int32_t (*)(const void*, const envrack_lanes*, const envrack_value*));
FIELD(16, conclude, int32_t (*)(const void*, const envrack_lanes*, const envrack_sink*, int32_t*));
SIZE(24);
#undef S

#define S envrack_helper_call
FIELD(0, struct_size, uint32_t);
FIELD(4, part_count, uint32_t);
FIELD(8, function, const char*);
FIELD(16, keywords, const char*);
FIELD(24, parts, const void* const*);
FIELD(32, part_sizes, const uint64_t*);
FIELD(40, context, void*);
FIELD(48, allocate, void* (*)(const envrack_helper_call*, uint64_t));
FIELD(56, cancelled, int32_t (*)(const envrack_helper_call*));
SIZE(64);
#undef S

#define S envrack_ext_helper
FIELD(0, struct_size, uint32_t);
FIELD(8, open, envrack_helper* (*)(void));
FIELD(16, call, int32_t (*)(envrack_helper*, const envrack_helper_call*, const envrack_sink*));
FIELD(24, close, void (*)(envrack_helper*));
SIZE(32);
#undef S

#define S envrack_ext_view
FIELD(0, struct_size, uint32_t);
FIELD(8, formats, const char* const*);
FIELD(16, write, int32_t (*)(const void*, const envrack_lanes*, const char*, const envrack_sink*));
SIZE(24);
#undef S

PIN(ENVRACK_OK == 0);
PIN(ENVRACK_REFUSED == 1);
PIN(ENVRACK_FAILED == 2);
PIN(ENVRACK_CANCELLED == 3);

PIN(ENVRACK_F64 == 1);
PIN(ENVRACK_F32 == 2);
PIN(ENVRACK_I64 == 3);
PIN(ENVRACK_I32 == 4);
PIN(ENVRACK_FLAG == 5);
PIN(ENVRACK_TIME == 6);
PIN(ENVRACK_BYTES == 7);
PIN(ENVRACK_U8 == 8);

PIN(ENVRACK_SIGNAL_ACTION == 1);
PIN(ENVRACK_SIGNAL_OBSERVED == 2);
PIN(ENVRACK_SIGNAL_INFO == 4);
PIN(ENVRACK_SIGNAL_RESULT == 8);
PIN(ENVRACK_SIGNAL_PRIVATE == 16);
PIN(ENVRACK_SIGNAL_ZEROED == 32);
PIN(ENVRACK_SIGNAL_SETTING == 64);
PIN(ENVRACK_SIGNAL_KEPT == 128);
PIN(ENVRACK_SIGNAL_DERIVED == 256);
PIN(ENVRACK_SIGNAL_FINITE == 512);
PIN(ENVRACK_SIGNAL_TERMINATES == 1024);
PIN(ENVRACK_SIGNAL_TRUNCATES == 2048);
PIN(ENVRACK_SIGNAL_PENDING == 4096);
PIN(ENVRACK_SIGNAL_LEVEL_FREE == 8192);
PIN(ENVRACK_SIGNAL_TELLS_DATE == 16384);

PIN(ENVRACK_READ == 0);
PIN(ENVRACK_READ_PREVIOUS == 1);
PIN(ENVRACK_READ_INITIAL == 2);
PIN(ENVRACK_EDIT == 3);

PIN(ENVRACK_COLUMN_HAS_GAPS == 1);

PIN(ENVRACK_TABLE_DATES_ONLY == 1);
PIN(ENVRACK_TABLE_OPEN == 2);

PIN(ENVRACK_VALUE_NULL == 0);
PIN(ENVRACK_VALUE_BOOLEAN == 1);
PIN(ENVRACK_VALUE_NUMBER == 2);
PIN(ENVRACK_VALUE_TEXT == 3);
PIN(ENVRACK_VALUE_LIST == 4);
PIN(ENVRACK_VALUE_OBJECT == 5);

PIN(ENVRACK_VECTORS_BASELINE == 0);
PIN(ENVRACK_VECTORS_AVX2 == 1);
PIN(ENVRACK_VECTORS_AVX512 == 2);

PIN(ENVRACK_KIND_SOURCE == 1);
PIN(ENVRACK_KIND_ENV == 2);
PIN(ENVRACK_KIND_ACTION == 3);
PIN(ENVRACK_KIND_EXCHANGE == 4);
PIN(ENVRACK_KIND_FEATURE == 5);
PIN(ENVRACK_KIND_REWARD == 6);
PIN(ENVRACK_KIND_POLICY == 7);

PIN(ENVRACK_COMPONENT_CALLER_THREAD == 1);
PIN(ENVRACK_COMPONENT_HEAVY == 2);
PIN(ENVRACK_COMPONENT_EXTERNAL == 4);

PIN(ENVRACK_UNIT_QUANTITY == 0);
PIN(ENVRACK_UNIT_NOTIONAL == 1);
PIN(ENVRACK_UNIT_FRACTION == 2);
PIN(ENVRACK_UNIT_TARGET_FRACTION == 3);
PIN(ENVRACK_UNIT_TARGET_QUANTITY == 4);
PIN(ENVRACK_UNIT_TARGET_NOTIONAL == 5);

PIN(ENVRACK_ORDER_MARKET == 0);
PIN(ENVRACK_ORDER_LIMIT == 1);
PIN(ENVRACK_ORDER_STOP == 2);
PIN(ENVRACK_ORDER_STOP_LIMIT == 3);
PIN(ENVRACK_ORDER_MARKET_ON_CLOSE == 4);
PIN(ENVRACK_ORDER_CANCEL == 5);

PIN(ENVRACK_LIFETIME_GOOD_TILL_CANCELLED == 0);
PIN(ENVRACK_LIFETIME_DAY == 1);
PIN(ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL == 2);

PIN(ENVRACK_FIRST_VENUE_ID == 1000000000);
PIN(ENVRACK_FLAG_REDUCE_ONLY == 1);
PIN(ENVRACK_FLAG_POST_ONLY == 2);

PIN(ENVRACK_REASON_NONE == 0);
PIN(ENVRACK_REASON_INVALID == 1);
PIN(ENVRACK_REASON_UNAFFORDABLE == 2);
PIN(ENVRACK_REASON_NO_SHORT == 3);
PIN(ENVRACK_REASON_TOO_SMALL == 4);
PIN(ENVRACK_REASON_NOT_TRADING == 5);
PIN(ENVRACK_REASON_NO_LIQUIDITY == 6);
PIN(ENVRACK_REASON_TOO_MANY_ORDERS == 7);
PIN(ENVRACK_REASON_EXPIRED == 8);
PIN(ENVRACK_REASON_CANCELLED == 9);
PIN(ENVRACK_REASON_REPLACED == 10);
PIN(ENVRACK_REASON_VENUE == 11);
PIN(ENVRACK_REASON_GATE == 12);
PIN(ENVRACK_REASON_WEIGHT_LIMIT == 13);
PIN(ENVRACK_REASON_GROSS_LIMIT == 14);
PIN(ENVRACK_REASON_NET_LIMIT == 15);
PIN(ENVRACK_REASON_TURNOVER_LIMIT == 16);
PIN(ENVRACK_REASON_LONG_ONLY == 17);
PIN(ENVRACK_REASON_DAILY_LOSS == 18);
PIN(ENVRACK_REASON_PATTERN_DAY_TRADER == 19);
PIN(ENVRACK_REASON_REDUCE_ONLY == 20);
PIN(ENVRACK_REASON_POST_ONLY == 21);
PIN(ENVRACK_REASON_UNKNOWN_ORDER == 22);
PIN(ENVRACK_REASON_DUPLICATE_ID == 23);

/* embed.h */
#define FUNCTION(name, type) PIN(SAME(__typeof__(name), type))
PIN(ENVRACK_EMBED_VERSION == 1);
PIN(ENVRACK_AUTORESET_DISABLED == 0);
PIN(ENVRACK_AUTORESET_NEXT_STEP == 1);
PIN(ENVRACK_SWAP_ALLOW_SPACE_CHANGE == 1);
PIN(ENVRACK_SWAP_ALLOW_COLD == 2);

#define S envrack_options
FIELD(0, struct_size, uint32_t);
FIELD(4, lanes, uint32_t);
FIELD(8, threads, uint32_t);
FIELD(12, autoreset, int32_t);
FIELD(16, seed, uint64_t);
FIELD(24, manifest_file, const char*);
FIELD(32, manifest_text, const char*);
FIELD(40, folder, const char*);
FIELD(48, set, const char* const*);
FIELD(56, plugin_paths, const char* const*);
FIELD(64, allow, const char* const*);
FIELD(72, context, void*);
FIELD(80, notice, void (*)(void*, const char*));
FIELD(88, cancelled, int32_t (*)(void*));
SIZE(96);
#undef S

FUNCTION(envrack_embed_version, uint32_t(void));
FUNCTION(envrack_last_error, const char*(void));
FUNCTION(envrack_open, int32_t(const envrack_options*, envrack_rack**));
FUNCTION(envrack_close, void(envrack_rack*));
FUNCTION(envrack_signal_at, const envrack_signal*(const envrack_rack*, uint32_t));
FUNCTION(envrack_find_signal, const envrack_signal*(const envrack_rack*, const char*));
FUNCTION(envrack_describe, int32_t(envrack_rack*, const envrack_sink*));
FUNCTION(envrack_read, int32_t(envrack_rack*, const char*, int32_t, void*, uint64_t));
FUNCTION(envrack_write, int32_t(envrack_rack*, const char*, int32_t, const void*, uint64_t));
FUNCTION(envrack_reset, int32_t(envrack_rack*, const uint8_t*, const uint64_t*));
FUNCTION(envrack_step, int32_t(envrack_rack*, const uint8_t*));
FUNCTION(envrack_swap,
         int32_t(envrack_rack*, const char*, const char*, uint32_t, const envrack_sink*));
FUNCTION(envrack_ask_policy, int32_t(envrack_rack*));
FUNCTION(envrack_reload, int32_t(envrack_rack*, uint32_t, const envrack_sink*));
FUNCTION(envrack_snapshot, int32_t(envrack_rack*, const envrack_sink*));
FUNCTION(envrack_restore, int32_t(envrack_rack*, const void*, uint64_t));
