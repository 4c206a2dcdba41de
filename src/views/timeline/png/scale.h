#pragma once

#include <vector>

#include "../timeline.h"

namespace rlinsight::picture {

// Maps time to x. Steps that were profiled far apart would shrink to slivers, so a long stretch in which
// nothing was recorded is cut out of the axis. All pieces that remain have the same scale.
class TimeScale {
 public:
  struct Piece {
    Interval time;
    double left = 0;
    double right = 0;
  };

  TimeScale(const Timeline& timeline, double left, double right);

  [[nodiscard]] double x(Nanos time) const;
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] Nanos shown() const { return shown_; }

 private:
  std::vector<Piece> pieces_;
  Nanos shown_ = 0;
  double units_per_nano_ = 0;
};

}  // namespace rlinsight::picture
