#pragma once

#include <cstddef>
#include <vector>

#include "../timeline.h"

// The vertical layout. Each worker has a row, made of as many lanes as it has spans running at once.
namespace rlinsight::picture {

inline constexpr double kBandHeading = 24;

struct Row {
  double top = 0;
  double lane_height = 0;
  std::size_t lanes = 1;

  [[nodiscard]] double height() const { return lane_height * static_cast<double>(lanes); }
};

// The workers first..first+count-1, which are of one pool.
struct Band {
  Pool pool = Pool::Trainer;
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t lanes = 0;
  double top = 0;  // of its heading, which only one of several bands has
  double bottom = 0;
};

struct Rows {
  std::vector<std::size_t> lane_of_span;
  std::vector<Row> of_worker;
  std::vector<Band> bands;
  double bottom = 0;
};

// Lanes get as thin as they must, even thinner than `pixel`, for all of them to fit in `room`.
Rows arrange_rows(const Timeline& timeline, double top, double room, double pixel);

}  // namespace rlinsight::picture
