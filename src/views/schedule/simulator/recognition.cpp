#include "recognition.h"

#include <optional>

namespace rlinsight::simulator {
namespace {

// Which ops of one micro-batch and chunk a rank has run.
struct Progress {
  bool forward = false;
  std::optional<std::size_t> backward;  // its index
};

// A dump does not say whether a backward includes the weight gradient: it does unless one follows.
std::optional<RankOrder> order_as_labelled(const ScheduleRun& run, const std::vector<PipelineOp>& ops) {
  RankOrder tasks;
  std::vector<Progress> progress(std::size_t{run.chunks} * run.micro_batches);
  for (const PipelineOp& op : ops) {
    if (op.chunk >= run.chunks || op.micro_batch < 0 ||
        std::cmp_greater_equal(op.micro_batch, run.micro_batches))
      return std::nullopt;
    Progress& seen = progress[std::size_t{op.chunk} * run.micro_batches + op.micro_batch];
    Task task{op.micro_batch, op.chunk, Work::Forward, fused_with_next(ops, tasks.size())};
    if (op.kind == PipelineOpKind::Forward) {
      if (std::exchange(seen.forward, true)) return std::nullopt;
    } else if (op.kind == PipelineOpKind::Backward) {
      if (std::exchange(seen.backward, tasks.size())) return std::nullopt;
      task.work = Work::FullBackward;
    } else {
      if (!seen.backward || tasks[*seen.backward].work != Work::FullBackward) return std::nullopt;
      tasks[*seen.backward].work = Work::InputGradient;
      task.work = Work::WeightGradient;
    }
    tasks.push_back(task);
  }
  return tasks;
}

}  // namespace

bool fused_with_next(const std::vector<PipelineOp>& ops, std::size_t index) {
  if (index + 1 >= ops.size()) return false;
  const PipelineOp& first = ops[index];
  const PipelineOp& second = ops[index + 1];
  return first.start == second.start && first.end == second.end && first.start < first.end &&
         first.kind != second.kind && first.kind != PipelineOpKind::WeightGradient &&
         second.kind != PipelineOpKind::WeightGradient;
}

bool follows(const ScheduleRun& run, const PipelineIteration& iteration, const Plan& plan) {
  const auto same_op = [&](const PipelineOp& op, const Task& task) {
    return op.kind == kind_of(task.work) &&
           (run.labels_inferred || (op.micro_batch == task.micro_batch && op.chunk == task.chunk));
  };
  return std::ranges::equal(iteration.ranks, plan.order,
                            [&](const PipelineRank& rank, const RankOrder& tasks) {
                              return std::ranges::equal(rank.ops, tasks, same_op);
                            });
}

std::vector<ScheduleMatch> matching_schedules(const ScheduleRun& run, const PipelineIteration& iteration) {
  Shape shape{static_cast<int>(run.stages), static_cast<int>(run.chunks),
              static_cast<int>(run.micro_batches)};
  std::vector<ScheduleMatch> matches;
  for (const ScheduleKind& kind : schedule_kinds()) {
    if (kind.generate == nullptr || !size_refusal(kind, run.stages, run.chunks, run.micro_batches).empty())
      continue;
    shape.placement = kind.placement();
    Plan plan{shape, kind.generate(shape)};
    if (follows(run, iteration, plan)) matches.push_back({std::move(plan), &kind});
  }
  if (!matches.empty()) return matches;

  Order order;
  for (const PipelineRank& rank : iteration.ranks) {
    std::optional<RankOrder> tasks = order_as_labelled(run, rank.ops);
    if (!tasks) return {};
    order.push_back(std::move(*tasks));
  }
  for (const Placement placement : {Placement::Looped, Placement::Folded}) {
    shape.placement = placement;
    if (placement == Placement::Looped || shape.chunks == 2) matches.push_back({{shape, order}});
  }
  return matches;
}

}  // namespace rlinsight::simulator
