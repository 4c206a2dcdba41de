#include "op_bytes.h"

#include <algorithm>

#include "marks.h"
#include "rlinsight/base/varint.h"
#include "style.h"

namespace rlinsight::schedule_page {
namespace {

class OpEncoder {
 public:
  void start_rank(std::size_t ops) {
    append_varint(bytes, ops);
    previous_ = 0;
  }

  void add(std::int64_t value) {
    append_varint(bytes, static_cast<std::uint64_t>(std::max<std::int64_t>(value, 0)));
  }

  void add_op(const PipelineOp& op) {
    const Nanos start = std::max(op.start, previous_);
    add(start - previous_);
    add(op.end - start);
    add(std::int64_t{op.micro_batch} + 1);
    add(op.chunk * std::ssize(schedule_style::kOpKinds) + static_cast<std::int64_t>(op.kind));
    previous_ = start;
  }

  void add_mark(const schedule_marks::Mark& mark) {
    const bool is_block = mark.count > 1;
    add_op(is_block ? PipelineOp{.start = mark.time.start, .end = mark.time.end, .kind = mark.first->kind}
                    : *mark.first);
    append_varint(bytes, mark.count);
    if (!is_block) return;
    for (const Nanos work : mark.work) add(work);
    add(mark.busy);
  }

  std::string bytes;

 private:
  Nanos previous_ = 0;
};

}  // namespace

std::optional<std::string> op_bytes(const PipelineIteration& iteration, std::size_t limit) {
  OpEncoder encoder;
  for (const PipelineRank& rank : iteration.ranks) {
    encoder.start_rank(rank.ops.size());
    for (const PipelineOp& op : rank.ops) encoder.add_op(op);
    if (encoder.bytes.size() > limit) return std::nullopt;
  }
  return std::move(encoder.bytes);
}

std::optional<std::string> folded_op_bytes(const PipelineIteration& iteration, std::size_t columns,
                                           std::size_t limit) {
  const Nanos extent = schedule_style::extent_of(iteration);
  const double pixel = static_cast<double>(extent) / static_cast<double>(columns);
  OpEncoder encoder;
  for (const PipelineRank& rank : iteration.ranks) {
    const std::vector<schedule_marks::Mark> marks = schedule_marks::marks_of(rank.ops, {0, extent}, pixel);
    encoder.start_rank(marks.size());
    for (const schedule_marks::Mark& mark : marks) encoder.add_mark(mark);
    if (encoder.bytes.size() > limit) return std::nullopt;
  }
  return std::move(encoder.bytes);
}

}  // namespace rlinsight::schedule_page
