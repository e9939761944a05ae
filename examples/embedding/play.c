/* play_c MANIFEST: holds one choice in four lanes for 100 steps, and prints each lane's return. */
#include <envrack/embed.h>
#include <stdio.h>
#include <stdlib.h>

enum { LANES = 4 };

static void check(envrack_status status) {
  if (status == ENVRACK_OK) return;
  fprintf(stderr, "%s\n", envrack_last_error());
  exit(status == ENVRACK_REFUSED ? 2 : 1);
}

int main(int count, char** words) {
  const envrack_options options = {.struct_size = sizeof options,
                                   .lanes = LANES,
                                   .autoreset = ENVRACK_AUTORESET_NEXT_STEP,
                                   .seed = 7,
                                   .manifest_file = count > 1 ? words[1] : "manifest.json"};
  envrack_rack* rack = NULL;
  check(envrack_open(&options, &rack));
  check(envrack_reset(rack, NULL, NULL));

  const int64_t actions[LANES] = {1, 1, 1, 1};
  double returns[LANES] = {0};
  for (int step = 0; step < 100; ++step) {
    double rewards[LANES];
    check(envrack_write(rack, "action", ENVRACK_I64, actions, LANES));
    check(envrack_step(rack, NULL));
    check(envrack_read(rack, "reward", ENVRACK_F64, rewards, LANES));
    for (int lane = 0; lane < LANES; ++lane) returns[lane] += rewards[lane];
  }
  for (int lane = 0; lane < LANES; ++lane) printf("%.17g\n", returns[lane]);
  envrack_close(rack);
  return 0;
}
