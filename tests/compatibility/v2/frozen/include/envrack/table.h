/* A table is a set of named columns that all lanes share. It only ever grows at its end, so row
 * numbers stay valid. */
#ifndef ENVRACK_TABLE_H
#define ENVRACK_TABLE_H

#include "base.h"

enum {
  /* NaN marks a missing value. The host refuses NaN in any other column, and infinity in all. */
  ENVRACK_COLUMN_HAS_GAPS = 1 << 0
};

typedef struct envrack_column {
  uint32_t struct_size;
  envrack_type type;
  const char* name;
  uint32_t flags;                /* ENVRACK_COLUMN_* */
  uint32_t width;                /* Values a row; 0 counts as 1. */
  const void* values;            /* rows x width, row by row. */
  const char* const* labels;     /* NULL, or a name for each position in a row. */
  const char* const* categories; /* Text is stored as I32 indexes into this list. */
} envrack_column;

enum {
  /* The stamps were dates with no time of day, so `known_at` cannot be trusted: a reader must be
   * given a delay. */
  ENVRACK_TABLE_DATES_ONLY = 1 << 0,
  /* More rows may come. Only a table without this flag can run out. */
  ENVRACK_TABLE_OPEN = 1 << 1
};

typedef struct envrack_table {
  uint32_t struct_size;
  uint32_t flags; /* ENVRACK_TABLE_* */
  uint64_t rows;
  const int64_t* stamps;   /* Never decreasing. NULL for a table with no times. */
  const int64_t* known_at; /* When each row may first be used. Never decreasing. NULL: `stamps`. */
  int64_t period;          /* The span that a row covers from its stamp, or 0 for instants. */
  const envrack_column* const* columns;
} envrack_table;

#endif
