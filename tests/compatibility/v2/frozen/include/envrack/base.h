/* Versions, statuses and element types.
 *
 * Rules for the whole ABI:
 * - A struct starts with `struct_size`, grows only at its end and travels by pointer. A zero or
 *   NULL field always means "not used", so zero a struct before you fill it in.
 * - The host refuses a flag, type or kind that its headers do not define. A later host may show a
 *   plugin newer ones, from other components: ignore such flags, and read no value of such a type.
 * - Text is UTF-8 and ends with a NUL. A list of names or structs ends with a NULL entry.
 * - A pointer is lent for the call that receives it, unless its comment says otherwise.
 * - No exception, longjmp or allocation crosses the boundary.
 * - [1.1] marks what ABI 1.1 added. A plugin that states that version or a later one may rely
 *   on it.
 * - Times are nanoseconds since 1970-01-01T00:00:00Z, and durations are nanoseconds.
 */
#ifndef ENVRACK_BASE_H
#define ENVRACK_BASE_H

#include <stddef.h>
#include <stdint.h>

/* A host loads plugins of its own major version whose minor version is no newer than its own. */
#define ENVRACK_ABI_MAJOR 1
#define ENVRACK_ABI_MINOR 1

#ifdef __cplusplus
#define ENVRACK_BEGIN_C extern "C" {
#define ENVRACK_END_C }
#else
#define ENVRACK_BEGIN_C
#define ENVRACK_END_C
#endif

typedef int32_t envrack_status;
enum {
  ENVRACK_OK = 0,
  ENVRACK_REFUSED = 1,  /* The user's input is at fault. */
  ENVRACK_FAILED = 2,   /* Anything else went wrong. */
  ENVRACK_CANCELLED = 3 /* A blocking call gave up because the caller asked it to. */
};

typedef int32_t envrack_type;
enum {
  ENVRACK_F64 = 1,
  ENVRACK_F32 = 2,
  ENVRACK_I64 = 3,
  ENVRACK_I32 = 4,
  ENVRACK_FLAG = 5,  /* uint8_t, 0 or 1 */
  ENVRACK_TIME = 6,  /* int64_t */
  ENVRACK_BYTES = 7, /* Opaque, and free of pointers: it is copied into snapshots. */
  /* [1.1] uint8_t, 0 to 255, such as a pixel. For signals, and not for tables. A signal that is
   * declared as a FLAG with a finite high bound above 1 has this type, and `use` may ask for it by
   * either. */
  ENVRACK_U8 = 8
};

/* Receives bytes of any length. `write` copies them, and may be called many times. */
typedef struct envrack_sink {
  uint32_t struct_size;
  void* context;
  void (*write)(const struct envrack_sink* sink, const void* bytes, uint64_t size);
} envrack_sink;

#endif
