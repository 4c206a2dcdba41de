#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "outputs.h"
#include "rlinsight/report/perfetto_writer.h"

namespace rlinsight::perfetto {
namespace {

constexpr std::array<std::string_view, 3> kOpNames{"forward", "backward", "weight gradient"};

struct PlacedOp {
  const PipelineOp* op = nullptr;
  std::int64_t iteration = 0;
};

Slice op_slice(Writer& writer, const PipelineOp& op, Nanos offset, std::size_t item) {
  const std::string_view kind = kOpNames[static_cast<std::size_t>(op.kind)];
  const std::uint32_t name = op.micro_batch == kUnknownMicroBatch
                                 ? writer.name(kind)
                                 : writer.name(fmt::format("{} {}", kind, op.micro_batch));
  return {
      {offset + op.start, offset + op.end}, name, writer.category(kind), static_cast<std::uint32_t>(item)};
}

void describe_op(const PlacedOp& placed, Details& details) {
  details.arguments.emplace_back("iteration", placed.iteration);
  if (placed.op->micro_batch != kUnknownMicroBatch)
    details.arguments.emplace_back("micro_batch", std::int64_t{placed.op->micro_batch});
  details.arguments.emplace_back("chunk", std::int64_t{placed.op->chunk});
}

// A dump has no common clock, so the run starts at 0 and each iteration starts where the one before ends.
void add_run(Writer& writer, const ScheduleRun& run, TrackId group) {
  std::vector<Slice> iterations;
  std::vector<PlacedOp> ops;
  std::map<std::uint32_t, std::vector<Slice>> ranks;
  Nanos offset = 0;
  for (const PipelineIteration& iteration : run.iterations) {
    for (const PipelineRank& rank : iteration.ranks) {
      for (const PipelineOp& op : rank.ops) {
        ranks[rank.rank].push_back(op_slice(writer, op, offset, ops.size()));
        ops.push_back({&op, iteration.number});
      }
    }
    iterations.push_back({{offset, offset + iteration.time},
                          writer.name(fmt::format("iteration {}", iteration.number)),
                          writer.category("iteration"),
                          static_cast<std::uint32_t>(iterations.size())});
    offset += iteration.time;
  }
  writer.add_slices({group, "iterations", -1}, std::move(iterations), Nesting::Flat,
                    [&](std::uint32_t item, Details& details) {
                      details.arguments.emplace_back("mean_bubble_pct", run.iterations[item].mean_bubble_pct);
                    });
  for (auto& [rank, slices] : ranks) {
    writer.add_slices({group, fmt::format("rank {}", rank), static_cast<std::int32_t>(rank)},
                      std::move(slices), Nesting::Flat,
                      [&](std::uint32_t item, Details& details) { describe_op(ops[item], details); });
  }
}

}  // namespace

Part schedule_trace(const Schedule& schedule) {
  Writer writer(0);
  const TrackId root = writer.add_group({0, schedule.title + (schedule.synthetic ? " (synthetic)" : "")});
  std::int32_t order = 0;
  for (const ScheduleRun& run : schedule.runs) {
    const std::string name = run.name + (run.origin == RunOrigin::Simulated ? " (simulated)" : "");
    add_run(writer, run, writer.add_group({root, name, order++}));
  }
  return writer.finish();
}

}  // namespace rlinsight::perfetto
