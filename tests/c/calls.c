// Makes every call of the C interface. tests/suite/c.rs checks what it sends.

#include "host.h"

void check_solvers(void);
void check_files(const CloudgapCloud *a, const CloudgapCloud *b);

static void check_messages(void) {
  const char *unknown = cloudgap_message(-1);
  for (int status = 0; status <= CLOUDGAP_STATUS_WINDOW; status++) {
    CHECK(cloudgap_message(status) != unknown);
  }
  CHECK(cloudgap_message(CLOUDGAP_STATUS_WINDOW + 1) == unknown);
}

static void check_preparing(void) {
  float ranges[] = {1, 0, 2, 30}, points[4][2];
  GIVES(OK, cloudgap_from_scan(ranges, 4, 0, 0.7853982f, points[0]));
  CloudgapFrame frame = {points[0], NULL, 4, 2};
  CloudgapRecipe recipe = {.max_range = 8, .factors = {0, 10}};
  GIVES(OK, cloudgap_prepare(&recipe, &frame));
  CHECK(frame.points == 2 && points[0][0] == 1);
  NEAR(points[1][1], 20, 1e-6f);
  recipe.trim_distance = recipe.trim_share = 0.5f;
  GIVES(RECIPE, cloudgap_prepare(&recipe, &frame));
  GIVES(EMPTY, cloudgap_prepare(&(CloudgapRecipe){.min_range = 99}, &frame));
}

// With a threshold, and for the divergence, the command line's tolerance is 0.001.
static void check_defaults(const CloudgapCloud *a, const CloudgapCloud *b) {
  static uint64_t memory[4096];
  CloudgapOptions usual = {0}, stated = {.tolerance = 0.001f};
  CloudgapDivergence first, second;
  GIVES(OK, cloudgap_divergence(a, b, &usual, memory, LENGTH(memory), &first, NULL));
  GIVES(OK, cloudgap_divergence(a, b, &stated, memory, LENGTH(memory), &second, NULL));
  CHECK(first.iterations == second.iterations && first.value == second.value);

  CloudgapSolution found;
  GIVES(OK, cloudgap_exact(a, b, NULL, memory, LENGTH(memory), &found, NULL));
  usual.threshold = found.distance;
  GIVES(OK, cloudgap_sinkhorn(a, b, &usual, memory, LENGTH(memory), &found, NULL));
  CHECK(found.upper - found.lower <= 0.001f * found.upper);
}

int main(void) {
  CloudgapCloud a = take_cloud(), b = take_cloud();
  check_messages();
  check_preparing();
  check_solvers();
  check_defaults(&a, &b);
  check_files(&a, &b);
  return finish(0);
}
