/* A JSON value as a read-only tree, so that a plugin needs no parser. */
#ifndef ENVRACK_VALUE_H
#define ENVRACK_VALUE_H

#include "base.h"

enum {
  ENVRACK_VALUE_NULL = 0,
  ENVRACK_VALUE_BOOLEAN = 1,
  ENVRACK_VALUE_NUMBER = 2,
  ENVRACK_VALUE_TEXT = 3,
  ENVRACK_VALUE_LIST = 4,
  ENVRACK_VALUE_OBJECT = 5
};

typedef struct envrack_value {
  uint32_t struct_size;
  int32_t kind;                             /* ENVRACK_VALUE_* */
  double number;                            /* A number, or 0 or 1 for a boolean. */
  const char* text;                         /* Text only. */
  const char* key;                          /* Set on each member of an object. */
  const struct envrack_value* const* items; /* Items or members, in the order written. */
} envrack_value;

#endif
