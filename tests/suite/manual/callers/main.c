// The wall that room.cgm learned raises no alarm, and half of it a metre nearer does.
static bool alarms_at(float near) {
  static float ranges[180], points[180][ROOM_DIMS];
  bool alarmed = false;
  for (int frame = 0; frame < 4; frame++) {
    for (int beam = 0; beam < 180; beam++) ranges[beam] = beam < 90 ? near : 3.0f;
    cloudgap_from_scan(ranges, 180, 0.0f, 0.02f, points[0]);
    alarmed = is_alarmed(points, 180);
  }
  return alarmed;
}

int main(void) { return start() != CLOUDGAP_STATUS_OK || alarms_at(3.0f) || !alarms_at(2.0f); }
