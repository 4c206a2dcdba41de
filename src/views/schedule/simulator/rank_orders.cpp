// The schedules in which each rank's order follows from the sizes alone.
#include "orders.h"

namespace rlinsight::simulator {
namespace {

// Forwards run `lead` micro-batches ahead of input gradients, and those `lag` ahead of weight gradients.
RankOrder staggered_order(int micro_batches, int lead, int lag) {
  OrderWriter order;
  while (order.forwards() < std::min(lead, micro_batches)) order.forward();
  for (int done = 0; done < micro_batches; ++done) {
    if (order.forwards() < micro_batches) order.forward();
    order.input_gradient();
    if (order.pending_wgrads() > lag) order.weight_gradient();
  }
  return order.finish();
}

int ranks_after(const Shape& shape, int rank) { return shape.ranks - 1 - rank; }

// Interleaved schedules go through the chunks with one group of pp_size micro-batches at a time.
RankOrder alternating_order(const Shape& shape, int lead) {
  const int count = shape.chunks * shape.micro_batches;
  const auto chunk_at = [&](int index) { return index / shape.ranks % shape.chunks; };
  OrderWriter order(shape.chunks);
  int started = 0;
  while (started < std::min(lead, count)) order.forward(chunk_at(started++));
  for (int done = 0; done < count; ++done) {
    if (started < count) order.forward(chunk_at(started++));
    order.full_backward(shape.chunks - 1 - chunk_at(done));
  }
  return order.finish();
}

template <typename Action>
void repeat(int times, const Action& action) {
  for (int turn = 0; turn < times; ++turn) action();
}

// The chunks of a V: the one that leads away from rank 0, and the one that leads back.
constexpr int kOut = 0;
constexpr int kBack = 1;

void split_backward(OrderWriter& order, int chunk) {
  order.input_gradient(chunk);
  order.weight_gradient(chunk);
}

// ZB-V and DualPipeV begin alike: forwards until the first gradient can be there.
OrderWriter filled_v(const Shape& shape, int rank) {
  OrderWriter order(2);
  repeat(2 * ranks_after(shape, rank), [&] { order.forward(kOut); });
  repeat(rank + 1, [&] {
    order.forward(kOut);
    order.forward(kBack);
  });
  repeat(ranks_after(shape, rank), [&] {
    split_backward(order, kBack);
    order.forward(kBack);
  });
  return order;
}

}  // namespace

RankOrder gpipe_order(const Shape& shape, int /*rank*/) {
  return alternating_order(shape, shape.micro_batches);
}

RankOrder one_f_one_b_order(const Shape& shape, int rank) {
  return alternating_order(shape, ranks_after(shape, rank));
}

RankOrder interleaved_order(const Shape& shape, int rank) {
  return alternating_order(shape, 2 * ranks_after(shape, rank) + (shape.chunks - 1) * shape.ranks);
}

RankOrder zb_h1_order(const Shape& shape, int rank) {
  const int count = shape.micro_batches;
  if (count >= shape.ranks) return staggered_order(count, ranks_after(shape, rank), rank);
  // In a pipeline that never fills, Primus puts off only the last rank's weight gradients.
  return ranks_after(shape, rank) == 0 ? staggered_order(count, 0, count) : staggered_order(count, count, 0);
}

RankOrder zb_h2_order(const Shape& shape, int rank) {
  return staggered_order(shape.micro_batches, 2 * ranks_after(shape, rank), 2 * rank);
}

RankOrder zb_v_order(const Shape& shape, int rank) {
  OrderWriter order = filled_v(shape, rank);
  split_backward(order, kBack);
  while (order.forwards(kBack) < shape.micro_batches) {
    if (order.forwards(kOut) < shape.micro_batches) order.forward(kOut);
    split_backward(order, kOut);
    order.forward(kBack);
    split_backward(order, kBack);
  }
  repeat(rank, [&] {
    order.input_gradient(kOut);
    order.input_gradient(kBack);
  });
  repeat(shape.ranks - rank, [&] { split_backward(order, kOut); });
  repeat(rank, [&] { order.weight_gradient(kBack); });
  return order.finish();
}

RankOrder dual_pipe_v_order(const Shape& shape, int rank) {
  OrderWriter order = filled_v(shape, rank);
  for (bool first = true; order.forwards(kOut) < shape.micro_batches; first = false) {
    if (first && ranks_after(shape, rank) == 0) {
      // The rank at the fold keeps its first pair apart, which shortens the bubble.
      order.forward(kOut);
      order.full_backward(kBack);
    } else {
      order.overlapped(kOut, kBack);
    }
    order.overlapped(kBack, kOut);
  }
  repeat(ranks_after(shape, rank), [&] {
    order.full_backward(kBack);
    order.overlapped(kBack, kOut);
  });
  // The chunks alternate while both have backwards left, and the later half put off their weight gradients.
  for (int index = 0; index < 2 * (rank + 1); ++index) {
    const int chunk = index % 2 == 0 ? kBack : kOut;
    if (index <= rank) {
      order.full_backward(chunk);
    } else {
      order.input_gradient(chunk);
    }
  }
  repeat(ranks_after(shape, rank), [&] {
    order.weight_gradient();
    order.input_gradient(kOut);
  });
  return order.finish();
}

}  // namespace rlinsight::simulator
