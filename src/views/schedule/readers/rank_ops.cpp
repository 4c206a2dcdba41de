// Turns the parallel arrays of a dump into ops, and labels those that have no ids.
#include "rank_ops.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "dump_config.h"

namespace rlinsight::primus {
namespace {

constexpr double kLongestMillis = 1e9;

struct Label {
  std::int32_t micro_batch = kUnknownMicroBatch;
  std::uint16_t chunk = 0;
};

bool is_time(double millis) { return millis >= 0 && millis <= kLongestMillis; }
bool is_id(double id, std::uint32_t limit) { return id >= 0 && id < limit && id == std::floor(id); }
Nanos nanos_of(double millis) { return std::llround(millis * kMillisecond); }
std::size_t listed_in(const OpArrays& arrays) { return std::max(arrays.starts.size(), arrays.ends.size()); }

// Megatron takes a group of micro-batches through each chunk in turn; the last group may be smaller.
// Backward runs through the chunks from the last to the first.
Label label_by_order(std::size_t index, const PipelineShape& shape, bool backward) {
  const std::size_t whole_group = shape.group.value_or(shape.stages);
  const std::size_t group_ops = whole_group * shape.chunks;
  const std::size_t first = index / group_ops * whole_group;
  if (first >= shape.micro_batches) return {};
  const std::size_t group = std::min<std::size_t>(whole_group, shape.micro_batches - first);
  const std::size_t turn = index % group_ops / group;
  if (turn >= shape.chunks) return {};
  return {static_cast<std::int32_t>(first + (index % group_ops % group)),
          static_cast<std::uint16_t>(backward ? shape.chunks - 1 - turn : turn)};
}

// The batch can grow during training, and config.json gives only its last size.
PipelineShape shape_in(const RankEntry& entry, PipelineShape shape) {
  const std::size_t most = std::max(listed_in(entry.kinds[0]), listed_in(entry.kinds[1]));
  if (most % shape.chunks == 0 || shape.micro_batches == 0)
    shape.micro_batches = static_cast<std::uint32_t>((most + shape.chunks - 1) / shape.chunks);
  return shape;
}

std::vector<Label> inferred_labels(PipelineOpKind kind, std::size_t count, const PipelineShape& shape,
                                   const std::vector<Label>& backward_labels) {
  // Weight gradients are put off in a queue, so they keep the order of their backwards.
  if (kind == PipelineOpKind::WeightGradient)
    return backward_labels.size() == count ? backward_labels : std::vector<Label>(count);
  std::vector<Label> labels(count);
  for (std::size_t index = 0; index < count; ++index)
    labels[index] = label_by_order(index, shape, kind == PipelineOpKind::Backward);
  return labels;
}

// An array of ids is used only if it has one for each op.
void apply_ids(const OpArrays& arrays, std::vector<Label>& labels, RankOps& result) {
  const bool has_micro_batches = arrays.micro_batches.size() == labels.size();
  const bool has_chunks = arrays.chunks.size() == labels.size();
  result.labels_inferred |= !has_micro_batches && !labels.empty();
  for (std::size_t index = 0; index < labels.size(); ++index) {
    // A schedule of one chunk may give null for it.
    const double chunk = has_chunks ? arrays.chunks[index] : kNoNumber;
    if ((has_micro_batches && !is_id(arrays.micro_batches[index], kMostMicroBatches)) ||
        (!std::isnan(chunk) && !is_id(chunk, kMostChunks))) {
      ++result.bad_values;
      labels[index] = {};
      continue;
    }
    if (has_micro_batches) labels[index].micro_batch = static_cast<std::int32_t>(arrays.micro_batches[index]);
    if (!std::isnan(chunk)) labels[index].chunk = static_cast<std::uint16_t>(chunk);
  }
}

std::string unequal_arrays(const OpArrays& arrays, std::string_view kind) {
  const auto against_starts = [&](std::string_view field, std::size_t size) {
    return fmt::format("{0}_start has {1} and {0}_{2} has {3} values", kind, arrays.starts.size(), field,
                       size);
  };
  const auto fits = [&](const std::vector<double>& ids) {
    return ids.empty() || ids.size() == arrays.starts.size();
  };
  if (arrays.ends.size() != arrays.starts.size()) return against_starts("end", arrays.ends.size());
  if (!fits(arrays.micro_batches)) return against_starts("minibatch", arrays.micro_batches.size());
  return fits(arrays.chunks) ? "" : against_starts("chunk", arrays.chunks.size());
}

// Calls add(index, start, end). Ops of one kind do not overlap, so if an array has lost a value, the times
// still pair up: starts [0, 5, 10] and ends [4, 14] give 0-4 and 10-14.
template <typename Add>
void pair_times(const std::vector<double>& starts, const std::vector<double>& ends, const Add& add) {
  const bool by_start = starts.size() >= ends.size();
  std::size_t start = 0;
  std::size_t end = 0;
  while (start < starts.size() && end < ends.size()) {
    const std::size_t starts_left = starts.size() - start;
    const std::size_t ends_left = ends.size() - end;
    if (starts_left > ends_left && ends[end] > starts[start + 1]) {
      ++start;
    } else if (ends_left > starts_left && ends[end] <= starts[start]) {
      ++end;
    } else {
      add(by_start ? start : end, starts[start], ends[end]);
      ++start;
      ++end;
    }
  }
}

void set_total_time(double total, RankOps& result) {
  Nanos last_end = 0;
  for (const PipelineOp& op : result.rank.ops) last_end = std::max(last_end, op.end);
  result.rank.total = std::max(is_time(total) ? nanos_of(total) : 0, last_end);
  result.doubtful_total = !is_time(total) || result.rank.total > nanos_of(total) + kMillisecond;
}

}  // namespace

// Rank r of p runs 2(p - 1 - r) + (chunks - 1) * group forwards to warm up, and one more before its first
// backward.
std::optional<std::uint32_t> group_size_in(const RankEntry& entry, const PipelineShape& shape,
                                           std::uint32_t rank) {
  const std::vector<double>& forwards = entry.kinds[0].starts;
  const std::vector<double>& backwards = entry.kinds[1].starts;
  if (shape.chunks < 2 || backwards.empty() || forwards.size() != backwards.size()) return std::nullopt;
  const std::int64_t stages = shape.stages;
  const std::int64_t early =
      std::ranges::count_if(forwards, [&](double at) { return at < backwards.front(); });
  const std::int64_t in_groups = early - 1 - 2 * (stages - 1 - rank);
  const std::int64_t group = in_groups / (shape.chunks - 1);
  if (early == std::ssize(forwards) || in_groups % (shape.chunks - 1) != 0 || group < stages)
    return std::nullopt;
  // Megatron refuses a last group with fewer micro-batches than there are stages.
  const std::int64_t rest = std::ssize(forwards) / shape.chunks % group;
  return rest == 0 || rest >= stages ? std::optional(static_cast<std::uint32_t>(group)) : std::nullopt;
}

RankOps ops_of(const RankEntry& entry, const PipelineShape& shape) {
  RankOps result;
  const PipelineShape own_shape = shape_in(entry, shape);
  std::vector<PipelineOp>& ops = result.rank.ops;
  ops.reserve(listed_in(entry.kinds[0]) + listed_in(entry.kinds[1]) + listed_in(entry.kinds[2]));
  std::vector<Label> labels;
  for (std::size_t index = 0; index < entry.kinds.size(); ++index) {
    const OpArrays& arrays = entry.kinds[index];
    const auto kind = static_cast<PipelineOpKind>(index);
    result.listed[index] = listed_in(arrays);
    labels = inferred_labels(kind, result.listed[index], own_shape, labels);
    apply_ids(arrays, labels, result);
    if (result.unequal.empty()) result.unequal = unequal_arrays(arrays, kKindNames[index]);
    pair_times(arrays.starts, arrays.ends, [&](std::size_t at, double start, double end) {
      if (is_time(start) && is_time(end) && start <= end) {
        ops.push_back({nanos_of(start), nanos_of(end), labels[at].micro_batch, labels[at].chunk, kind});
      } else {
        ++result.bad_values;
      }
    });
  }
  std::ranges::stable_sort(ops, {}, &PipelineOp::start);
  set_total_time(entry.total, result);
  if (std::isfinite(entry.memory) && entry.memory >= 0) result.rank.memory = entry.memory;
  return result;
}

}  // namespace rlinsight::primus
