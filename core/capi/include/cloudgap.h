// cloudgap for C and C++. docs/c.md is the guide.
//
// - A call that can fail returns CLOUDGAP_STATUS_OK or a code for cloudgap_message.
// - Nothing is allocated. `memory` is an array of `words` that holds nothing between calls.
// - A buffer that a call writes to overlaps no other. A pointer may be NULL only where it says so.
// - A file's bytes are read in place: they are 4-byte aligned, and stay as they are while in use.
// - There is no global state, so calls with their own memory can run at the same time.

#ifndef CLOUDGAP_H
#define CLOUDGAP_H

// Written by cbindgen. Renew it with `UPDATE=1 cargo test` in core/capi.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "cloudgap_sizes.h"

// How a call ended. Codes keep their numbers in later releases.
enum CloudgapStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  CLOUDGAP_STATUS_OK = 0,
  CLOUDGAP_STATUS_NULL = 1,
  CLOUDGAP_STATUS_MISALIGNED = 2,
  CLOUDGAP_STATUS_NOT_OPEN = 3,
  CLOUDGAP_STATUS_WORKSPACE = 4,
  CLOUDGAP_STATUS_ROOM = 5,
  CLOUDGAP_STATUS_EMPTY = 6,
  CLOUDGAP_STATUS_DIMS = 7,
  CLOUDGAP_STATUS_WEIGHTS = 8,
  CLOUDGAP_STATUS_TOO_FAR = 9,
  CLOUDGAP_STATUS_TOO_MANY = 10,
  CLOUDGAP_STATUS_METRIC = 11,
  CLOUDGAP_STATUS_SETTING = 12,
  CLOUDGAP_STATUS_RECIPE = 13,
  CLOUDGAP_STATUS_WRONG_FILE = 14,
  CLOUDGAP_STATUS_CORRUPT = 15,
  CLOUDGAP_STATUS_NEWER = 16,
  CLOUDGAP_STATUS_NO_MODEL = 17,
  CLOUDGAP_STATUS_WRONG_MODEL = 18,
  CLOUDGAP_STATUS_BAD_SKETCH = 19,
  CLOUDGAP_STATUS_NOT_QUANTISED = 20,
  CLOUDGAP_STATUS_SELF_TEST = 21,
  CLOUDGAP_STATUS_UNLEARNED = 22,
  CLOUDGAP_STATUS_TOO_FEW_FRAMES = 23,
  CLOUDGAP_STATUS_ENGINE = 24,
  CLOUDGAP_STATUS_WINDOW = 25,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum CloudgapStatus CloudgapStatus;
#else
typedef int32_t CloudgapStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A distance between clouds.
enum CloudgapMetric
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The mean distance that mass travels: the earth mover's distance.
  CLOUDGAP_METRIC_W1 = 0,
  // The root mean square distance that mass travels.
  CLOUDGAP_METRIC_W2 = 1,
  // The farthest that a point of either cloud is from the other.
  CLOUDGAP_METRIC_HAUSDORFF = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum CloudgapMetric CloudgapMetric;
#else
typedef uint32_t CloudgapMetric;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why the alarm is on.
enum CloudgapAlarm
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It is off.
  CLOUDGAP_ALARM_NONE = 0,
  // Frames in a row were over the threshold.
  CLOUDGAP_ALARM_CHANGE = 1,
  // Frames have been a little farther than normal, for long.
  CLOUDGAP_ALARM_DRIFT = 2,
  // Frames in a row had no point.
  CLOUDGAP_ALARM_BLIND = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum CloudgapAlarm CloudgapAlarm;
#else
typedef uint32_t CloudgapAlarm;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a monitor finds a frame's distance.
enum CloudgapMethod
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The model's if there is one, and otherwise the exact value.
  CLOUDGAP_METHOD_AUTO = 0,
  // Sinkhorn's iteration.
  CLOUDGAP_METHOD_SINKHORN = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum CloudgapMethod CloudgapMethod;
#else
typedef uint32_t CloudgapMethod;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The code of one method, or of any. With `--gc-sections`, only those that are named take flash.
typedef struct CloudgapEngine CloudgapEngine;

// The steps between a sensor and a comparison, in order. A field that is 0 is no step.
typedef struct {
  // How many leading axes are a position, for zeros, ranges and trimming. 0 stands for 3.
  uint8_t position_axes;
  // Drop points at position 0, where many sensors put a missing return.
  bool drop_zeros;
  // Drop points nearer to the sensor than this.
  float min_range;
  // Drop points farther from the sensor than this.
  float max_range;
  // Drop points farther than this from the median.
  float trim_distance;
  // Or drop this share of the points that are farthest from it.
  float trim_share;
  // Move the mean to 0.
  bool centre;
  // A factor for each leading axis.
  float factors[8];
  // Or a standard deviation to stretch that axis to, about a mean of 0.
  float deviations[8];
  // Keep at most this many points.
  uint32_t points;
} CloudgapRecipe;

// Points that a call takes through a recipe, in place. It lowers `points` to those that are left.
typedef struct {
  // `points * dims` values, one point after another.
  float *coordinates;
  // A weight for each point, or NULL if all weigh the same.
  float *weights;
  size_t points;
  size_t dims;
} CloudgapFrame;

// An open gallery. It can be copied, and needs no closing.
typedef struct {
  uint64_t mark;
  size_t opaque[176];
} CloudgapGallery;

// An open model. It can be copied, and needs no closing.
typedef struct {
  uint64_t mark;
  size_t opaque[64];
} CloudgapModel;

// What a gallery holds.
typedef struct {
  size_t references;
  // Coordinates in a point.
  size_t dims;
  // No reference has more points than this.
  size_t most_points;
  CloudgapMetric metric;
  // Whether a model screens the references. If not, a solver searches alone.
  bool screened;
  // What cloudgap_search subtracts from a query's leading axes.
  double origin[4];
} CloudgapGalleryInfo;

// How hard to search. A field that is 0 takes the gallery's default, and so do all if the pointer
// is NULL.
typedef struct {
  // The most references to solve for. By default there is no limit.
  uint32_t solves;
  // In a yaw search, try every angle for every reference, and not only those that the network picks.
  bool exhaustive;
  // A reference farther than this is no match. INFINITY lifts the gallery's own.
  float threshold;
  // Search over the query's yaw, from this many evenly spaced angles.
  uint16_t turns;
  // As in CloudgapOptions, for each pair.
  float share;
  float tolerance;
  uint32_t max_iterations;
} CloudgapSearch;

// A reference that is near the query.
typedef struct {
  // Its number: 0 for the first that was enrolled.
  uint32_t index;
  // UTF-8 in the gallery's bytes, with no NUL at its end. Print it with "%.*s".
  const char *label;
  int32_t label_bytes;
  float distance;
  // The true distance is proven to be at least this.
  float lower;
  // The true distance is proven to be at most this.
  float upper;
  // Whether the bounds meet the tolerance. If not, `distance` is an estimate.
  bool converged;
  // The rotation of the query at which the distance holds, in radians.
  float yaw;
} CloudgapMatch;

// How a search went.
typedef struct {
  // The matches that were written, nearest first. 0 means "none of these", if it is `decided`.
  size_t matches;
  // The references that a solver was started on.
  uint32_t solves;
  // Whether every other reference is proven to be no nearer.
  bool proven;
  // Whether it is undecided, and the clouds are unlike the model's training data.
  bool unfamiliar;
  // Whether the search reached its answer. If not, a budget ran out or rounding leaves it open.
  bool decided;
} CloudgapFound;

// Points that a call only reads. Those that are not finite, or weigh 0, take no part.
typedef struct {
  // `points * dims` values, one point after another.
  const float *coordinates;
  // A weight for each point, or NULL if all weigh the same.
  const float *weights;
  size_t points;
  size_t dims;
} CloudgapCloud;

// How to solve. A field that is 0 takes its default, and so do all if the pointer is NULL.
typedef struct {
  // A CloudgapMetric: W1 by default. The Hausdorff distance and GPW do not read it.
  uint32_t metric;
  // The share of the mass to move, up to 1, for exact and Sinkhorn. For the Hausdorff distance it
  // is the percentile, over 100.
  float share;
  // The interval's width over its upper end: 0.01 for Sinkhorn, or 0.001 with a threshold, and
  // otherwise the optimum. For the divergence it is the mass that a plan may misplace: 0.001.
  float tolerance;
  // The most pivots or sweeps. The bounds hold wherever it stops.
  uint32_t max_iterations;
  // Stop as soon as the bounds put the distance on one side of this. The divergence and GPW do
  // not stop early.
  float threshold;
  // Sinkhorn's regularisation: a distance for W1, its square for W2. It follows the data.
  float epsilon;
} CloudgapOptions;

// A distance, in the points' unit.
typedef struct {
  // The best estimate.
  float distance;
  // The true distance is proven to be at least this.
  float lower;
  // The true distance is proven to be at most this.
  float upper;
  // Whether it met its tolerance. If not, as when a threshold stopped it, read the bounds alone.
  bool converged;
  // Pivots or sweeps.
  uint32_t iterations;
} CloudgapSolution;

// What is fixed when a monitor is made. A field that is 0 takes its default.
typedef struct {
  // Coordinates in a point. It has no default.
  size_t dims;
  // A ProductNet or a GPW map, or NULL for a solver. It stays out of the file, so give it to
  // `cloudgap_monitor_use_model` after each opening.
  const CloudgapModel *model;
  // A CloudgapMetric: the model's, or W1.
  uint32_t metric;
  // A CloudgapMethod.
  uint32_t method;
  // As in CloudgapOptions.
  float share;
  float tolerance;
  uint32_t max_iterations;
  // The steps that every frame takes first. A W1 or W2 solver has 1,024 `points` by default.
  CloudgapRecipe recipe;
  // The share of normal frames that lie over the threshold, up to 0.2: 0.01 by default.
  float false_alarms;
  // Frames in a row that raise the alarm, 3 by default, and that clear it, as many by default.
  uint16_t raise_frames;
  uint16_t clear_frames;
  // The rise that adds up to drift, in deviations of the noise, up to 3: 0.5 by default.
  float slack;
  // Raise no alarm for drift.
  bool no_drift;
  // The points in a sliding window, for `cloudgap_slide`.
  uint32_t window;
} CloudgapLearning;

// The memory that learning takes.
typedef struct {
  // The least working memory, for learning and then for watching.
  size_t words;
  // The most bytes in the monitor's file.
  size_t file_bytes;
} CloudgapLearningSizes;

// An open monitor, and what it remembers of earlier frames. It needs no closing.
typedef struct {
  uint64_t mark;
  size_t opaque[144];
} CloudgapMonitor;

// What a model is, and the sizes of its buffers.
typedef struct {
  // Its checksum, which tells one model from another.
  uint32_t id;
  CloudgapMetric metric;
  // Coordinates in a point.
  size_t dims;
  // A GPW map's coordinates in a projected point, or 0 for a ProductNet.
  size_t latent;
  // The memory for sketching, projecting and the self-test.
  size_t words;
  // The `uint32_t`s in a sketch, or 0 for a GPW map.
  size_t sketch_len;
  // The bytes in a packed sketch, or 0 for a GPW map.
  size_t packed_bytes;
} CloudgapModelInfo;

// What a monitor is, and what it learned.
typedef struct {
  // Coordinates in a point.
  size_t dims;
  CloudgapMetric metric;
  // The points in its sliding window, or 0 if it has none.
  uint32_t window;
  // The normal frames that it learned from, or 0 if it has not learned.
  uint32_t frames;
  // A frame is over the threshold if its distance is above this.
  float threshold;
  // The mean of normal frames' distances.
  float noise_mean;
  float noise_deviation;
  // What the monitor itself subtracts from a frame's leading axes. It is 0 but for map coordinates.
  double origin[4];
} CloudgapMonitorInfo;

// What a monitor makes of a frame.
typedef struct {
  CloudgapAlarm alarm;
  // Whether this frame alone is over the threshold.
  bool over;
  // Whether the frame had no point. If so, `gap` is zeros.
  bool empty;
  // Its distance from the reference.
  CloudgapSolution gap;
  // The drift so far, as a share of what raises the alarm.
  float drift;
} CloudgapVerdict;

// The patch of points that is most out of place, and the axis that moved most.
typedef struct {
  // The first three coordinates of the patch's middle point, then zeros. They are the frame's own,
  // as the recipe centres and scales them.
  float position[3];
  // That point's row in the frame, or in the reference if it is `missing`.
  uint32_t row;
  // Whether the patch is in the reference, and the frame has nothing there.
  bool missing;
  // The points in the patch.
  uint32_t points;
  // Their mean distance from the other cloud.
  float distance;
  // The axis along which the mean moved most, and how far.
  uint32_t axis;
  float shift;
} CloudgapChange;

// What a ProductNet says about a pair of clouds.
typedef struct {
  // The estimated distance.
  float distance;
  // The true distance is proven to be at least this.
  float lower;
  // The true distance is proven to be at most this.
  float upper;
  // For 95% of pairs like the training data, it is at least this...
  float likely_low;
  // ...and at most this.
  float likely_high;
  // Whether either cloud is unlike the training data. If so, trust only the proven bounds.
  bool unfamiliar;
} CloudgapEstimate;

// The debiased Sinkhorn divergence. It is smooth and tends to the distance, but does not bound it.
typedef struct {
  // In the points' unit.
  float distance;
  // In the unit of the cost: a distance for W1, its square for W2.
  float value;
  // The epsilon that was used.
  float epsilon;
  bool converged;
  uint32_t iterations;
} CloudgapDivergence;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

extern const CloudgapEngine *CLOUDGAP_ENGINE_ANY;

extern const CloudgapEngine *CLOUDGAP_ENGINE_EXACT;

extern const CloudgapEngine *CLOUDGAP_ENGINE_HAUSDORFF;

extern const CloudgapEngine *CLOUDGAP_ENGINE_SINKHORN;

extern const CloudgapEngine *CLOUDGAP_ENGINE_PRODUCTNET;

extern const CloudgapEngine *CLOUDGAP_ENGINE_GPW;

// Writes a 2-D point for each of `beams` ranges to `coordinates`. The first beam is at `start`
// radians from the x axis, and each is `step` further. A range that is not positive gives NaN.
CloudgapStatus cloudgap_from_scan(const float *ranges,
                                  size_t beams,
                                  float start,
                                  float step,
                                  float *coordinates);

// Takes a frame through a recipe. Galleries and monitors take their own, so need no such call.
CloudgapStatus cloudgap_prepare(const CloudgapRecipe *recipe, CloudgapFrame *frame);

// Checks a `.cgg` file, in one pass.
CloudgapStatus cloudgap_gallery_open(CloudgapGallery *gallery, const uint8_t *file, size_t bytes);

// Screens with `model`, for a gallery that does not carry the one that sketched it.
CloudgapStatus cloudgap_gallery_use_model(CloudgapGallery *gallery, const CloudgapModel *model);

// Says that queries are measured from `origin`, which has four values, and not from 0. Call it once.
CloudgapStatus cloudgap_gallery_use_origin(CloudgapGallery *gallery,
                                           const double *origin);

// Describes a gallery.
CloudgapStatus cloudgap_gallery_info(const CloudgapGallery *gallery, CloudgapGalleryInfo *info);

// The least memory to find `top` matches for a query of up to `points`, or 0 if the gallery is not
// open. More can make it faster.
size_t cloudgap_search_words(const CloudgapGallery *gallery,
                             size_t points,
                             const CloudgapSearch *search,
                             size_t top);

// Takes a query through the gallery's recipe, and writes up to `top` matches.
CloudgapStatus cloudgap_search(const CloudgapGallery *gallery,
                               CloudgapFrame *query,
                               const CloudgapSearch *search,
                               uint64_t *memory,
                               size_t words,
                               CloudgapMatch *matches,
                               size_t top,
                               CloudgapFound *found);

// The `uint32_t`s in a projection of up to `points`, or 0 if `model` is not an open GPW map.
size_t cloudgap_projection_len(const CloudgapModel *model, size_t points);

// Takes a cloud to a GPW map's few dimensions. `len` needs `cloudgap_projection_len`.
CloudgapStatus cloudgap_project(const CloudgapModel *model,
                                const CloudgapCloud *cloud,
                                uint64_t *memory,
                                size_t words,
                                uint32_t *projection,
                                size_t len);

// Compares two projections exactly. The bounds hold the distance in all the dimensions. `words`
// needs `cloudgap_exact_words` for their points in the map's `latent` dimension.
CloudgapStatus cloudgap_gpw(const CloudgapModel *model,
                            const uint32_t *a,
                            const uint32_t *b,
                            const CloudgapOptions *options,
                            uint64_t *memory,
                            size_t words,
                            CloudgapSolution *solution);

// The memory that learning takes, for frames of up to `points`.
CloudgapStatus cloudgap_learn_sizes(const CloudgapLearning *learning,
                                    size_t points,
                                    CloudgapLearningSizes *sizes);

// Writes to `file` a monitor with this reference, and its length to `written`. Open it, and then
// sample normal frames with it.
CloudgapStatus cloudgap_learn_begin(const CloudgapLearning *learning,
                                    CloudgapFrame *reference,
                                    uint64_t *memory,
                                    size_t words,
                                    uint8_t *file,
                                    size_t bytes,
                                    size_t *written);

// Takes a normal frame through the recipe, and gives its distance, or NaN if no point is left.
CloudgapStatus cloudgap_learn_sample(const CloudgapMonitor *monitor,
                                     CloudgapFrame *frame,
                                     uint64_t *memory,
                                     size_t words,
                                     float *distance);

// Learns the noise floor from `frames` distances, in the order of time, and writes it into `file`.
// At least 20 must not be NaN. Open the file again to watch with it.
CloudgapStatus cloudgap_learn_finish(uint8_t *file,
                                     size_t bytes,
                                     const float *distances,
                                     size_t frames);

// Checks a `.cgm` file of a ProductNet or a GPW map, in one pass.
CloudgapStatus cloudgap_model_open(CloudgapModel *model, const uint8_t *file, size_t bytes);

// Describes a model.
CloudgapStatus cloudgap_model_info(const CloudgapModel *model, CloudgapModelInfo *info);

// Runs the model on the check vector that it holds. Call it at boot.
CloudgapStatus cloudgap_model_self_test(const CloudgapModel *model, uint64_t *memory, size_t words);

// Checks a monitor's file, in one pass. `engine` is one of the CLOUDGAP_ENGINE_ constants.
CloudgapStatus cloudgap_monitor_open(CloudgapMonitor *monitor,
                                     const uint8_t *file,
                                     size_t bytes,
                                     const CloudgapEngine *engine);

// Measures with `model`, for a monitor that does not carry the one that it was made with.
CloudgapStatus cloudgap_monitor_use_model(CloudgapMonitor *monitor, const CloudgapModel *model);

// Says that frames, and positions, are measured from `origin`, which has four values, and not from 0.
CloudgapStatus cloudgap_monitor_use_origin(CloudgapMonitor *monitor,
                                           const double *origin);

// Describes a monitor.
CloudgapStatus cloudgap_monitor_info(const CloudgapMonitor *monitor, CloudgapMonitorInfo *info);

// The least memory for frames of up to `points`, or 0 if the monitor is not open or lacks its
// model. More can make it faster.
size_t cloudgap_monitor_words(const CloudgapMonitor *monitor, size_t points);

// Ends any alarm, and forgets earlier frames and the window's points.
CloudgapStatus cloudgap_monitor_reset(CloudgapMonitor *monitor);

// Takes a frame as the sensor gave it, prepares it in place, measures it and judges it. A frame with
// no point left is not an error.
CloudgapStatus cloudgap_watch(CloudgapMonitor *monitor,
                              CloudgapFrame *frame,
                              uint64_t *memory,
                              size_t words,
                              CloudgapVerdict *verdict);

// As `cloudgap_watch`, for map `coordinates` that a float cannot hold. They are written to `frame`,
// which gives their count, their dimension and any weights.
CloudgapStatus cloudgap_watch_f64(CloudgapMonitor *monitor,
                                  const double *coordinates,
                                  CloudgapFrame *frame,
                                  uint64_t *memory,
                                  size_t words,
                                  CloudgapVerdict *verdict);

// Where a frame differs from the reference, once `cloudgap_watch` has had it.
CloudgapStatus cloudgap_locate(const CloudgapMonitor *monitor,
                               const CloudgapFrame *frame,
                               uint64_t *memory,
                               size_t words,
                               CloudgapChange *change);

// Adds readings to the monitor's sliding window. `storage` is the same `2 * window * dims` floats at
// each call. `frame` gets the window to watch, or a `dims` of 0 while it is still filling.
CloudgapStatus cloudgap_slide(CloudgapMonitor *monitor,
                              const CloudgapFrame *readings,
                              float *storage,
                              size_t len,
                              CloudgapFrame *frame);

// Sketches a cloud, in time proportional to its points. `len` needs the model's `sketch_len`.
CloudgapStatus cloudgap_sketch(const CloudgapModel *model,
                               const CloudgapCloud *cloud,
                               uint64_t *memory,
                               size_t words,
                               uint32_t *sketch,
                               size_t len);

// The same for `points` of integers, where 1 stands for `unit`, with no float work for each point.
CloudgapStatus cloudgap_sketch_i16(const CloudgapModel *model,
                                   const int16_t *coordinates,
                                   size_t points,
                                   float unit,
                                   uint64_t *memory,
                                   size_t words,
                                   uint32_t *sketch,
                                   size_t len);

// Estimates the distance between two sketched clouds, in a time that their sizes do not change.
CloudgapStatus cloudgap_estimate(const CloudgapModel *model,
                                 const uint32_t *a,
                                 const uint32_t *b,
                                 CloudgapEstimate *estimate);

// Writes a sketch's compact form, for a radio link. `bytes` needs the model's `packed_bytes`.
CloudgapStatus cloudgap_pack(const CloudgapModel *model,
                             const uint32_t *sketch,
                             uint8_t *packed,
                             size_t bytes);

// The sketch that `cloudgap_pack` wrote. One that is cut short, or another model's, is refused.
CloudgapStatus cloudgap_unpack(const CloudgapModel *model,
                               const uint8_t *packed,
                               size_t bytes,
                               uint32_t *sketch,
                               size_t len);

// The least memory for `cloudgap_exact`, for clouds of up to `a` and `b` points.
size_t cloudgap_exact_words(size_t a, size_t b, size_t dims);

// The memory with which `cloudgap_exact` is fastest.
size_t cloudgap_exact_fast_words(size_t a, size_t b, size_t dims);

// The exact W1 or W2, for up to 32,000 points in all. Unless it is NULL, `residuals` gets how far
// each point of `a` travels.
CloudgapStatus cloudgap_exact(const CloudgapCloud *a,
                              const CloudgapCloud *b,
                              const CloudgapOptions *options,
                              uint64_t *memory,
                              size_t words,
                              CloudgapSolution *solution,
                              float *residuals);

// The least memory for `cloudgap_sinkhorn`. Any more is used to cache its kernel.
size_t cloudgap_sinkhorn_words(size_t a, size_t b, size_t dims);

// The memory with which `cloudgap_sinkhorn` is fastest.
size_t cloudgap_sinkhorn_fast_words(size_t a, size_t b, size_t dims);

// A proven interval around W1 or W2, which narrows as it runs. Unless it is NULL, `residuals` gets
// how far each point of `a` travels.
CloudgapStatus cloudgap_sinkhorn(const CloudgapCloud *a,
                                 const CloudgapCloud *b,
                                 const CloudgapOptions *options,
                                 uint64_t *memory,
                                 size_t words,
                                 CloudgapSolution *solution,
                                 float *residuals);

// The least memory for `cloudgap_divergence`. Any more is used to cache its kernel.
size_t cloudgap_divergence_words(size_t a, size_t b, size_t dims);

// The Sinkhorn divergence. Unless it is NULL, `gradient` gets that of its `value` with respect to
// each coordinate of `a`.
CloudgapStatus cloudgap_divergence(const CloudgapCloud *a,
                                   const CloudgapCloud *b,
                                   const CloudgapOptions *options,
                                   uint64_t *memory,
                                   size_t words,
                                   CloudgapDivergence *divergence,
                                   float *gradient);

// The memory for `cloudgap_hausdorff`.
size_t cloudgap_hausdorff_words(size_t a, size_t b, size_t dims);

// The Hausdorff distance. Unless it is NULL, `residuals` gets each point of `a`'s distance from
// the nearest of `b`.
CloudgapStatus cloudgap_hausdorff(const CloudgapCloud *a,
                                  const CloudgapCloud *b,
                                  const CloudgapOptions *options,
                                  uint64_t *memory,
                                  size_t words,
                                  CloudgapSolution *solution,
                                  float *residuals);

// A status's cause and remedy, in one line. The string is static.
const char *cloudgap_message(int32_t status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CLOUDGAP_H */
