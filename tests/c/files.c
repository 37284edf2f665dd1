// Exported models, galleries and monitors, in the memory that their headers state.

#include "guard.h"
#include "host.h"
#include "map.h"
#include "net.h"
#include "shapes.h"

static uint64_t memory[SHAPES_FAST_WORDS + GUARD_FAST_WORDS + MAP_WORDS];
static CloudgapModel net, map;

// An exported size is enough, and wastes little.
#define FITS(exported, needed) CHECK((exported) >= (needed) && (exported) <= (needed) + (needed) / 4 + 200)

// A copy that a call may change, moved along x.
static CloudgapFrame *frame_of(const CloudgapCloud *cloud, float shift) {
  static float points[30][2];
  static CloudgapFrame frame;
  memcpy(points, cloud->coordinates, 8 * cloud->points);
  for (size_t row = 0; row < cloud->points; row++) points[row][0] += shift;
  frame = (CloudgapFrame){points[0], NULL, cloud->points, 2};
  return &frame;
}

static void check_opening(void) {
  GIVES(NOT_OPEN, cloudgap_model_self_test(&net, memory, NET_WORDS));
  GIVES(OK, cloudgap_model_open(&net, NET_FILE, NET_BYTES));
  GIVES(CORRUPT, cloudgap_model_open(&net, NET_FILE, NET_BYTES - 1));
  GIVES(NOT_OPEN, cloudgap_model_self_test(&net, memory, NET_WORDS));
  GIVES(WRONG_FILE, cloudgap_model_open(&net, SHAPES_FILE, SHAPES_BYTES));
  GIVES(WRONG_FILE, cloudgap_model_open(&net, GUARD_FILE, GUARD_BYTES));
  GIVES(OK, cloudgap_model_open(&net, NET_FILE, NET_BYTES));
  GIVES(OK, cloudgap_model_open(&map, MAP_FILE, MAP_BYTES));
  GIVES(OK, cloudgap_model_self_test(&net, memory, NET_WORDS));
  GIVES(OK, cloudgap_model_self_test(&map, memory, MAP_WORDS));
  CloudgapModelInfo info;
  GIVES(OK, cloudgap_model_info(&net, &info));
  CHECK(info.dims == NET_DIMS && info.words == NET_WORDS && info.metric == CLOUDGAP_METRIC_W1);
  CHECK(info.sketch_len == NET_SKETCH_LEN && info.packed_bytes == NET_PACKED_BYTES);
}

static void check_sketches(const CloudgapCloud *a, const CloudgapCloud *b) {
  uint32_t first[NET_SKETCH_LEN], second[NET_SKETCH_LEN];
  CloudgapEstimate found, again;
  GIVES(OK, cloudgap_sketch(&net, a, memory, NET_WORDS, first, NET_SKETCH_LEN));
  GIVES(OK, cloudgap_sketch(&net, b, memory, NET_WORDS, second, NET_SKETCH_LEN));
  GIVES(OK, cloudgap_estimate(&net, first, second, &found));
  send_array(&found.distance, 4);

  uint8_t packed[NET_PACKED_BYTES];
  GIVES(OK, cloudgap_pack(&net, second, packed, sizeof packed));
  GIVES(BAD_SKETCH, cloudgap_unpack(&net, packed, sizeof packed - 1, second, NET_SKETCH_LEN));
  GIVES(BAD_SKETCH, cloudgap_estimate(&net, first, second, &again));
  GIVES(OK, cloudgap_unpack(&net, packed, sizeof packed, second, NET_SKETCH_LEN));
  GIVES(OK, cloudgap_estimate(&net, first, second, &again));
  NEAR(again.distance, found.distance, 0.05f);

  const int16_t here[] = {0, 0, 100, 0, 0, 200}, there[] = {300, 400, 400, 400, 300, 600};
  GIVES(OK, cloudgap_sketch_i16(&net, here, 3, 0.001f, memory, NET_WORDS, first, NET_SKETCH_LEN));
  GIVES(OK, cloudgap_sketch_i16(&net, there, 3, 0.001f, memory, NET_WORDS, second, NET_SKETCH_LEN));
  GIVES(OK, cloudgap_estimate(&net, first, second, &found));
  NEAR(found.distance, 0.5f, 1e-3f);
  GIVES(ROOM, cloudgap_sketch(&net, a, memory, NET_WORDS, first, NET_SKETCH_LEN - 1));
  GIVES(WRONG_MODEL, cloudgap_sketch(&map, a, memory, NET_WORDS, first, NET_SKETCH_LEN));
}

static void check_projections(const CloudgapCloud *a, const CloudgapCloud *b) {
  uint32_t first[MAP_PROJECTION_LEN], second[MAP_PROJECTION_LEN];
  CHECK(cloudgap_projection_len(&map, MAP_POINTS) == MAP_PROJECTION_LEN);
  FITS(MAP_WORDS, cloudgap_exact_words(MAP_POINTS, MAP_POINTS, MAP_LATENT));
  CloudgapSolution found;
  GIVES(OK, cloudgap_project(&map, a, memory, MAP_WORDS, first, LENGTH(first)));
  GIVES(ROOM, cloudgap_project(&map, b, memory, MAP_WORDS, second, 20));
  GIVES(BAD_SKETCH, cloudgap_gpw(&map, first, second, NULL, memory, MAP_WORDS, &found));
  GIVES(OK, cloudgap_project(&map, b, memory, MAP_WORDS, second, LENGTH(second)));
  GIVES(OK, cloudgap_gpw(&map, first, second, NULL, memory, MAP_WORDS, &found));
  send_array(&found.distance, 4);
}

// `a` is reference 1.
static void check_gallery(const CloudgapCloud *a) {
  static CloudgapGallery gallery;
  CHECK(cloudgap_search_words(&gallery, 30, NULL, 1) == 0);
  GIVES(OK, cloudgap_gallery_open(&gallery, SHAPES_FILE, SHAPES_BYTES));
  GIVES(WRONG_MODEL, cloudgap_gallery_use_model(&gallery, &map));
  GIVES(OK, cloudgap_gallery_use_model(&gallery, &net));
  CloudgapGalleryInfo info;
  GIVES(OK, cloudgap_gallery_info(&gallery, &info));
  CHECK(info.references == 12 && info.dims == SHAPES_DIMS && info.screened);
  FITS(SHAPES_WORDS, cloudgap_search_words(&gallery, SHAPES_POINTS, NULL, SHAPES_TOP));

  CloudgapMatch matches[3];
  CloudgapFound found;
  CloudgapSearch search = {.exhaustive = true};
  size_t words = cloudgap_search_words(&gallery, a->points, &search, 3);
  GIVES(WORKSPACE, cloudgap_search(&gallery, frame_of(a, 0), &search, memory, words - 1, matches, 3, &found));
  GIVES(OK, cloudgap_search(&gallery, frame_of(a, 0.01f), &search, memory, words, matches, 3, &found));
  CHECK(found.matches == 3 && found.proven && found.decided && !found.unfamiliar);
  CHECK(matches[0].index == 1 && matches[1].distance > 0.02f);
  NEAR(matches[0].distance, 0.01f, 0.01f);
  send_array(matches[0].label, matches[0].label_bytes);
  search = (CloudgapSearch){.threshold = 1};
  GIVES(OK, cloudgap_search(&gallery, frame_of(a, 9), &search, memory, SHAPES_WORDS, matches, 3, &found));
  CHECK(found.matches == 0 && found.decided);

  // What is left of the origin lies 9 along x, and the search subtracts it.
  GIVES(OK, cloudgap_gallery_use_origin(&gallery, (const double[]){-9, 0, 0, 0}));
  GIVES(OK, cloudgap_search(&gallery, frame_of(a, 9), NULL, memory, SHAPES_WORDS, matches, 3, &found));
  CHECK(found.decided && matches[0].index == 1 && matches[0].distance < 1e-3f);
  search = (CloudgapSearch){.solves = 1};
  GIVES(OK, cloudgap_search(&gallery, frame_of(a, 9), &search, memory, SHAPES_WORDS, matches, 3, &found));
  CHECK(!found.decided);
}

// Its window is two copies of `a`.
static void check_monitor(const CloudgapCloud *a) {
  static CloudgapMonitor monitor;
  static float window[GUARD_WINDOW_LEN];
  GIVES(ENGINE, cloudgap_monitor_open(&monitor, GUARD_FILE, GUARD_BYTES, CLOUDGAP_ENGINE_EXACT));
  GIVES(OK, cloudgap_monitor_open(&monitor, GUARD_FILE, GUARD_BYTES, GUARD_ENGINE));
  FITS(GUARD_WORDS, cloudgap_monitor_words(&monitor, GUARD_POINTS));
  CloudgapFrame frame;
  CloudgapVerdict verdict;
  for (int index = 0; index < 8; index++) {
    GIVES(OK, cloudgap_slide(&monitor, frame_of(a, index < 5 ? 0 : 2), window, LENGTH(window), &frame));
    CHECK(frame.dims == (index == 0 ? 0 : 2));
    if (frame.dims == 0) continue;
    GIVES(OK, cloudgap_watch(&monitor, &frame, memory, GUARD_WORDS, &verdict));
    CHECK(verdict.over == (index >= 5) && (verdict.alarm == CLOUDGAP_ALARM_CHANGE) == (index == 7));
  }
  CloudgapChange change;
  GIVES(OK, cloudgap_locate(&monitor, &frame, memory, GUARD_WORDS, &change));
  CHECK(change.axis == 0);
  NEAR(change.shift, 2, 1e-4f);
  GIVES(OK, cloudgap_monitor_reset(&monitor));
  GIVES(OK, cloudgap_watch(&monitor, &frame, memory, GUARD_WORDS, &verdict));
  CHECK(verdict.over && verdict.alarm == CLOUDGAP_ALARM_NONE);

  // The moved window is normal again once it is said to be measured from elsewhere.
  static double doubles[GUARD_WINDOW_LEN / 2];
  for (size_t index = 0; index < LENGTH(doubles); index++) doubles[index] = frame.coordinates[index] + 5e6;
  GIVES(OK, cloudgap_monitor_use_origin(&monitor, (const double[4]){-5e6 - 2, -5e6}));
  GIVES(OK, cloudgap_watch_f64(&monitor, doubles, &frame, memory, GUARD_WORDS, &verdict));
  CHECK(verdict.gap.distance < 1e-3f);
  GIVES(WINDOW, cloudgap_watch(&monitor, frame_of(a, 0), memory, GUARD_WORDS, &verdict));
}

// Frame i is i mm from the reference. With 49 of them, 20% lie over the tenth farthest.
static void check_learning(const CloudgapCloud *a) {
  static CloudgapMonitor monitor;
  static uint32_t words[256];
  uint8_t *file = (uint8_t *)words;
  const CloudgapLearning learning = {.dims = 2, .model = &net, .false_alarms = 0.2f, .raise_frames = 1};
  CloudgapLearningSizes sizes;
  GIVES(OK, cloudgap_learn_sizes(&learning, a->points, &sizes));
  CHECK(sizes.words <= LENGTH(memory) && sizes.file_bytes <= sizeof words);
  size_t bytes;
  GIVES(MISALIGNED, cloudgap_learn_begin(&learning, frame_of(a, 0), memory, sizes.words, file + 1, 999, &bytes));
  GIVES(OK, cloudgap_learn_begin(&learning, frame_of(a, 0), memory, sizes.words, file, sizes.file_bytes, &bytes));
  GIVES(OK, cloudgap_monitor_open(&monitor, file, bytes, CLOUDGAP_ENGINE_PRODUCTNET));
  float distances[49];
  GIVES(NO_MODEL, cloudgap_learn_sample(&monitor, frame_of(a, 0), memory, sizes.words, distances));
  GIVES(OK, cloudgap_monitor_use_model(&monitor, &net));
  for (int index = 0; index < 49; index++) {
    CloudgapFrame *frame = frame_of(a, 0.001f * (index + 1));
    GIVES(OK, cloudgap_learn_sample(&monitor, frame, memory, sizes.words, &distances[index]));
  }
  CloudgapVerdict verdict;
  GIVES(UNLEARNED, cloudgap_watch(&monitor, frame_of(a, 0), memory, sizes.words, &verdict));
  GIVES(TOO_FEW_FRAMES, cloudgap_learn_finish(file, bytes, distances, 19));
  GIVES(OK, cloudgap_learn_finish(file, bytes, distances, 49));
  GIVES(OK, cloudgap_monitor_open(&monitor, file, bytes, CLOUDGAP_ENGINE_ANY));
  CloudgapMonitorInfo info;
  GIVES(OK, cloudgap_monitor_info(&monitor, &info));
  CHECK(info.frames == 49);
  NEAR(info.threshold, 0.040f, 0.01f);
}

void check_files(const CloudgapCloud *a, const CloudgapCloud *b) {
  check_opening();
  check_sketches(a, b);
  check_projections(a, b);
  check_gallery(a);
  check_monitor(a);
  check_learning(a);
}
