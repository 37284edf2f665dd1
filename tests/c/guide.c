// The firmware of docs/c.md, which guide.h holds. It sends each frame's alarm and distance.

#include "guide.h"
#include "host.h"

static float points[2048][ROOM_DIMS];

int main(void) {
  size_t bytes;
  GIVES(OK, start());
  take(&bytes);
  for (uint32_t left = *(const uint32_t *)take(&bytes); left > 0; left--) {
    const float *values = take(&bytes);
    CHECK(bytes <= sizeof points);
    size_t count = bytes / sizeof points[0];
    float found[] = {is_alarmed(memcpy(points, values, bytes), count), 0};
#ifndef ROOM_WINDOW_LEN
    CloudgapFrame copy = {memcpy(points, values, bytes), NULL, count, ROOM_DIMS};
    GIVES(OK, cloudgap_learn_sample(&monitor, &copy, memory, ROOM_WORDS, &found[1]));
#endif
    send_array(found, sizeof found);
  }
  return finish(ROOM_WORDS);
}
