// tests/device/programs/src/bin/survey in C. It sends the answer, and on a host the seconds too.

#include <time.h>

#include "host.h"

enum Feature { EXACT, SINKHORN, HAUSDORFF, SKETCH, PAIR, PROJECT, GPW, PREPARE, SEARCH, MONITOR };

static uint64_t memory[1 << 16];
static uint32_t first[1 << 14], second[1 << 14];
static float points[1 << 14], weights[1 << 12];
static size_t words;
static CloudgapCloud a, b;
static CloudgapModel model;
static CloudgapGallery gallery;
static CloudgapMonitor monitor;

static CloudgapFrame copy(void) {
  CHECK(a.points * a.dims <= LENGTH(points) && a.points <= LENGTH(weights));
  memcpy(points, a.coordinates, 4 * a.points * a.dims);
  return (CloudgapFrame){points, a.weights ? memcpy(weights, a.weights, 4 * a.points) : NULL, a.points, a.dims};
}

static float call(enum Feature feature) {
  CloudgapSolution solution = {0};
  CloudgapEstimate estimate;
  CloudgapFrame frame;
  CloudgapMatch match;
  CloudgapFound found;
  CloudgapVerdict verdict;
  switch (feature) {
    case EXACT:
      GIVES(OK, cloudgap_exact(&a, &b, NULL, memory, words, &solution, NULL));
      break;
    case SINKHORN:
      GIVES(OK, cloudgap_sinkhorn(&a, &b, NULL, memory, words, &solution, NULL));
      break;
    case HAUSDORFF:
      GIVES(OK, cloudgap_hausdorff(&a, &b, NULL, memory, words, &solution, NULL));
      break;
    case SKETCH:
      GIVES(OK, cloudgap_sketch(&model, &a, memory, words, first, LENGTH(first)));
      break;
    case PAIR:
      GIVES(OK, cloudgap_estimate(&model, first, second, &estimate));
      return estimate.distance;
    case PROJECT:
    case GPW:
      GIVES(OK, cloudgap_project(&model, &a, memory, words, first, LENGTH(first)));
      if (feature == PROJECT) break;
      GIVES(OK, cloudgap_project(&model, &b, memory, words, second, LENGTH(second)));
      GIVES(OK, cloudgap_gpw(&model, first, second, NULL, memory, words, &solution));
      break;
    case PREPARE:
      frame = copy();
      static const CloudgapRecipe recipe = {.min_range = 0.1f, .max_range = 8, .trim_share = 0.02f, .centre = true};
      GIVES(OK, cloudgap_prepare(&recipe, &frame));
      return frame.points;
    case SEARCH:
      frame = copy();
      GIVES(OK, cloudgap_search(&gallery, &frame, NULL, memory, words, &match, 1, &found));
      return match.distance;
    case MONITOR:
      frame = copy();
      GIVES(OK, cloudgap_watch(&monitor, &frame, memory, words, &verdict));
      return verdict.gap.distance;
  }
  return solution.distance;
}

#ifndef __thumb__
// As in tests/src/bench/timing.rs.
static double best_seconds(enum Feature feature) {
  double best = INFINITY, spent = 0;
  for (int calls = 1; spent < 0.2;) {
    clock_t start = clock();
    for (int done = 0; done < calls; done++) call(feature);
    double elapsed = (double)(clock() - start) / CLOCKS_PER_SEC;
    spent += elapsed;
    if (elapsed < 0.002) calls *= 2;
    else best = fmin(best, elapsed / calls);
  }
  return best;
}
#endif

int main(void) {
  size_t bytes;
  const uint32_t *head = take(&bytes);
  const uint8_t *file = take(&bytes);
  enum Feature feature = head[0];
  CHECK((words = head[1]) <= LENGTH(memory));
  a = take_cloud();
  b = take_cloud();
  if (feature >= SKETCH && feature <= GPW) GIVES(OK, cloudgap_model_open(&model, file, bytes));
  if (feature == SEARCH) GIVES(OK, cloudgap_gallery_open(&gallery, file, bytes));
  if (feature == MONITOR) GIVES(OK, cloudgap_monitor_open(&monitor, file, bytes, CLOUDGAP_ENGINE_ANY));
  if (feature == PAIR) {
    call(SKETCH);
    GIVES(OK, cloudgap_sketch(&model, &b, memory, words, second, LENGTH(second)));
  }

  region_start();
  float answer = call(feature);
  region_end();
  send_array(&answer, sizeof answer);
#ifndef __thumb__
  double seconds = best_seconds(feature);
  send_array(&seconds, sizeof seconds);
#endif
  return finish(words);
}
