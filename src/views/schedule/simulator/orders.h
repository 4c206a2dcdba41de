#pragma once

#include "plan.h"

// The schedules. Each gives an order for sizes that its row in catalog.cpp accepts.
namespace rlinsight::simulator {

RankOrder gpipe_order(const Shape& shape, int rank);
RankOrder one_f_one_b_order(const Shape& shape, int rank);
RankOrder interleaved_order(const Shape& shape, int rank);
RankOrder zb_h1_order(const Shape& shape, int rank);
RankOrder zb_h2_order(const Shape& shape, int rank);
RankOrder zb_v_order(const Shape& shape, int rank);
RankOrder dual_pipe_v_order(const Shape& shape, int rank);

Order v_half_order(const Shape& shape);
Order v_min_order(const Shape& shape);

struct SearchProblem {
  std::vector<ChunkCost> costs;  // by rank
  std::vector<int> max_held;     // micro-batches by rank; at least 1
  Nanos communication = 0;
  int micro_batches = 1;
};

Order searched_order(const SearchProblem& problem);

}  // namespace rlinsight::simulator
