/* Makes every call of version 1 of the host's C API, on dial.json, and prints what came of them. */
#include <envrack/embed.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 2, ROOM = 1 << 16 };

typedef struct {
  char bytes[ROOM];
  uint64_t size;
} buffer;

static void append(const envrack_sink* sink, const void* bytes, uint64_t size) {
  buffer* kept = sink->context;
  if (kept->size + size >= ROOM) exit(3);
  memcpy(kept->bytes + kept->size, bytes, size);
  kept->size += size;
}

static envrack_sink into(buffer* kept) {
  return (envrack_sink){.struct_size = sizeof(envrack_sink), .context = kept, .write = append};
}

static void must(envrack_status status) {
  if (status == ENVRACK_OK) return;
  fprintf(stderr, "%s\n", envrack_last_error());
  exit(1);
}

static void count_notice(void* context, const char* text) {
  (void)text;
  ++*(int*)context;
}

static void step_and_print(envrack_rack* rack) {
  double rewards[LANES];
  must(envrack_step(rack, NULL));
  must(envrack_read(rack, "reward", ENVRACK_F64, rewards, LANES));
  printf("rewards %g %g\n", rewards[0], rewards[1]);
}

int main(void) {
  static buffer description, snapshot, report;
  const envrack_sink sinks[] = {into(&description), into(&snapshot), into(&report)};
  int notices = 0;
  const envrack_options options = {.struct_size = sizeof options,
                                   .lanes = LANES,
                                   .threads = 1,
                                   .autoreset = ENVRACK_AUTORESET_NEXT_STEP,
                                   .manifest_file = "dial.json",
                                   .set = (const char*[]){"reward.weight=10", NULL},
                                   .context = &notices,
                                   .notice = count_notice};
  envrack_rack* rack = NULL;
  must(envrack_open(&options, &rack));
  must(envrack_describe(rack, &sinks[0]));
  printf("known %d %d %d %d\n", envrack_embed_version() >= ENVRACK_EMBED_VERSION, notices > 0,
         envrack_signal_at(rack, 0) != NULL, strstr(description.bytes, "lamps") != NULL);
  printf("mask of %s\n", envrack_find_signal(rack, "allowed")->mask_of);

  must(envrack_reset(rack, NULL, (uint64_t[]){4, 5}));
  must(envrack_write(rack, "action", ENVRACK_I64, (int64_t[]){2, 1}, LANES));
  step_and_print(rack);
  must(envrack_snapshot(rack, &sinks[1]));
  must(envrack_ask_policy(rack));
  step_and_print(rack);
  must(envrack_restore(rack, snapshot.bytes, snapshot.size));
  must(envrack_swap(rack, "reward.weight", "100", ENVRACK_SWAP_ALLOW_COLD, &sinks[2]));
  must(envrack_reload(rack, ENVRACK_SWAP_ALLOW_SPACE_CHANGE, NULL));
  must(envrack_write(rack, "action", ENVRACK_I64, (int64_t[]){2, 2}, LANES));
  step_and_print(rack);
  printf("refused %d\n", envrack_step(rack, NULL) == ENVRACK_REFUSED && report.size > 0);
  envrack_close(rack);
  return 0;
}
