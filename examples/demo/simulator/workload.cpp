#include "workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "costs.h"

namespace rlinsight::sim {
namespace {

// One tensor on its way between two pipeline stages.
struct Parcel {
  bool is_gradient = false;
  int micro_batch = 0;
};

class Workload {
 public:
  explicit Workload(const Turn& turn)
      : turn_(turn),
        job_(turn.job),
        stage_(turn.stage),
        place_(job_.layout.place_of(turn.rank)),
        layers_(static_cast<int>(std::ceil(stage_.layers * turn.factor_of(FaultKind::HeavyStage)))),
        batch_time_(micro_batch_time(job_, stage_)),
        out_(turn) {}

  Program write(Nanos start) && {
    if (stage_.kind == StageKind::Meeting) {
      for (int i = 0; i < stage_.micro_batches; ++i) meet(i);
      return std::move(out_).finish(start);
    }
    out_.open(ScopeKind::Stage, stage_.name);
    if (stage_.kind == StageKind::Generate) {
      for (int i = 0; i < stage_.micro_batches; ++i) decode(i);
    } else if (stage_.kind == StageKind::Inference) {
      for (int i = 0; i < stage_.micro_batches; ++i) pass_on(i);
      meet(0);
    } else {
      one_forward_one_backward();
      optimize();
    }
    out_.close();
    return std::move(out_).finish(start);
  }

 private:
  // Megatron's schedule. Without a pipeline, it is each forward pass followed by its backward pass.
  void one_forward_one_backward() {
    const int count = stage_.micro_batches;
    const int warm_up = std::min(job_.layout.pipeline - place_.pipeline - 1, count);
    for (int i = 0; i < warm_up; ++i) pass_on(i);
    if (warm_up < count) exchange(-1, {{false, warm_up}});
    for (int i = warm_up; i < count; ++i) {
      const int done = i - warm_up;
      forward(i);
      exchange(1, {{false, i}, {true, done}});
      backward(done);
      if (i + 1 < count) {
        exchange(-1, {{false, i + 1}, {true, done}});
      } else {
        exchange(-1, {{true, done}});
      }
    }
    for (int i = count - warm_up; i < count; ++i) {
      exchange(1, {{true, i}});
      backward(i);
      exchange(-1, {{true, i}});
    }
  }

  void pass_on(int micro_batch) {
    exchange(-1, {{false, micro_batch}});
    forward(micro_batch);
    exchange(1, {{false, micro_batch}});
  }

  // With the next stage (1) or the previous (-1), if there is one.
  void exchange(int direction, std::initializer_list<Parcel> parcels) {
    const int neighbour = place_.pipeline + direction;
    if (neighbour < 0 || neighbour == job_.layout.pipeline) return;
    const int peer = turn_.rank + direction * job_.layout.group_of(Role::Pipeline, turn_.rank).stride;
    for (const Parcel& parcel : parcels) {
      out_.begin(Block::Exchange, parcel.micro_batch, direction * (parcel.is_gradient ? 2 : 1));
      const Operation& alone = parcel.is_gradient == (direction < 0) ? kSend : kReceive;
      out_.wait(out_.collective(job_.fused_sends ? kSendReceive : alone, Role::Pipeline,
                                activations(parcel.micro_batch), peer));
      if (job_.fused_sends) return;  // both directions go at once
    }
  }

  void forward(int micro_batch) {
    const std::int64_t rows = tokens(micro_batch);
    out_.open(ScopeKind::Annotation, fmt::format("micro_batch{}", micro_batch));
    out_.open(ScopeKind::Function, "transformer_impl.py(612): forward_step");
    out_.begin(Block::Load, micro_batch);
    out_.function(kPrepareBatch, batch_time_ / 50);
    stall();
    out_.copy(kLoadBatch, {static_cast<std::int32_t>(rows), static_cast<std::int32_t>(job_.hidden / 8)});
    if (is_detailed() && place_.pipeline == 0) out_.kernel(kEmbedding, rows);
    int gathered = gather(Block::GatherForward, micro_batch, 0);
    for (int layer = 0; layer < layers_; ++layer) {
      out_.wait(gathered);
      gathered = gather(Block::GatherForward, micro_batch, layer + 1);
      out_.begin(Block::Forward, micro_batch, layer);
      run_layer(forward_layer(stage_), micro_batch);
    }
    out_.begin(Block::Loss, micro_batch);
    if (is_detailed() && place_.pipeline + 1 == job_.layout.pipeline) out_.kernel(kLoss, rows);
    if (job_.syncs_micro_batches) out_.copy(kItem, {});
    out_.close();
    out_.close();
  }

  void backward(int micro_batch) {
    out_.open(ScopeKind::Function, "torch/_tensor.py(570): backward");
    int gathered = gather(Block::GatherBackward, micro_batch, layers_ - 1);
    for (int layer = layers_ - 1; layer >= 0; --layer) {
      out_.wait(gathered);
      gathered = gather(Block::GatherBackward, micro_batch, layer - 1);
      out_.begin(Block::Backward, micro_batch, layer);
      run_layer(backward_layer(stage_), micro_batch);
      out_.begin(Block::Reduce, micro_batch, layer);
      if (job_.sharding == Sharding::Fsdp) {
        last_reduction_ = out_.collective(kReduceScatter, Role::Data, weights());
      } else if (micro_batch + 1 == stage_.micro_batches) {
        last_reduction_ = out_.collective(kAllReduce, Role::Data, weights());
      }
    }
    out_.close();
  }

  // Each half ends in an all-reduce of the tensor group and, with experts, an all-to-all.
  void run_layer(std::span<const Operation> layer, int micro_batch) {
    const Size size = activations(micro_batch);
    for (std::size_t done = 1; done <= layer.size(); ++done) {
      out_.kernel(layer[done - 1], size.rows);
      if (done != 3 && done != layer.size()) continue;
      out_.wait(out_.collective(kAllReduce, Role::Tensor, size));
      out_.wait(out_.collective(kAllToAll, Role::Expert, size));
    }
  }

  int gather(Block block, int micro_batch, int layer) {
    if (job_.sharding != Sharding::Fsdp || layer < 0 || layer == layers_) return kNone;
    out_.begin(block, micro_batch, layer);
    return out_.collective(kAllGather, Role::Data, weights());
  }

  void optimize() {
    out_.open(ScopeKind::Function, "transformer_impl.py(655): optimizer_step");
    out_.wait(last_reduction_);
    out_.begin(Block::Finish, 0, 1);
    const int shards = job_.sharding == Sharding::Fsdp ? job_.layout.data : 1;
    out_.kernel(kAdam, std::max<std::int64_t>(job_.hidden * layers_ / shards, 1));
    meet(0);
    out_.close();
  }

  // All ranks sum a metric, and read it.
  void meet(int number) {
    out_.begin(Block::Finish, number);
    out_.wait(out_.collective(kAllReduce, Role::World, {}));
    out_.copy(kItem, {});
  }

  void decode(int step) {
    out_.begin(Block::Load, step);
    // As sequences finish the batch drains, and the device waits ever longer for the scheduler.
    const Nanos drained_pct = Nanos{100} * step / stage_.micro_batches;
    out_.function(kSchedule, batch_time_ * (4 + drained_pct * drained_pct / 200) / 100);
    stall();
    for (int layer = 0; layer < layers_; ++layer) {
      out_.begin(Block::Forward, step, layer);
      run_layer(forward_layer(stage_), step);
    }
    out_.begin(Block::Loss, step);
    out_.kernel(kSample, tokens(step));
    out_.copy(kItem, {});
  }

  void stall() {
    const auto length = [&](FaultKind kind) {
      return std::llround(static_cast<double>(batch_time_) * (turn_.factor_of(kind) - 1));
    };
    out_.stall(kStalledFunction, length(FaultKind::HostStall));
    out_.stall(kCollectGarbage, length(FaultKind::GarbageCollection));
  }

  // Equal on all ranks that share their data.
  [[nodiscard]] std::int64_t tokens(int micro_batch) const {
    Random random(job_.seed, {0, place_.data, turn_.step, turn_.stage_number, micro_batch});
    const double planted = turn_.factor_of(FaultKind::MoreTokens) * turn_.factor_of(FaultKind::Uneven);
    return std::llround(static_cast<double>(stage_.tokens) * random.factor(0.01 * job_.noise) * planted);
  }

  [[nodiscard]] Size activations(int micro_batch) const {
    return {static_cast<std::int32_t>(tokens(micro_batch)), static_cast<std::int32_t>(job_.hidden)};
  }

  // Of one layer, padded so that the data group can share them evenly.
  [[nodiscard]] Size weights() const {
    std::int64_t shares = 0;
    for (const Operation& operation : forward_layer(stage_)) {
      if (operation.effect == Effect::Matmul) shares += operation.columns + operation.inner;
    }
    const std::int64_t data = job_.layout.data;
    const std::int64_t columns = (job_.hidden * shares / job_.layout.tensor + data - 1) / data * data;
    return {static_cast<std::int32_t>(job_.hidden), static_cast<std::int32_t>(columns)};
  }

  [[nodiscard]] bool is_detailed() const { return forward_layer(stage_).size() == kForwardLayer.size(); }

  const Turn& turn_;
  const Job& job_;
  const Stage& stage_;
  Place place_;
  int layers_;
  Nanos batch_time_;
  int last_reduction_ = kNone;
  ProgramWriter out_;
};

}  // namespace

Program write_program(const Turn& turn, Nanos start) { return Workload(turn).write(start); }

}  // namespace rlinsight::sim
