#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "alignment.h"
#include "checked_dump.h"
#include "op_bounds.h"
#include "op_kinds.h"

namespace rlinsight::precision {
namespace {

constexpr std::size_t kListedOneSidedOps = 100;

// The run's ops in their order. An op that only the baseline has follows the op that it follows there.
std::vector<CheckedOp> merge_ops(const OpDump& run, const std::optional<OpDump>& baseline) {
  const auto partners =
      baseline ? align_ops(run, *baseline) : std::vector<std::optional<std::size_t>>(run.ops.size());
  std::vector<bool> matched(baseline ? baseline->ops.size() : 0);
  for (const auto& partner : partners) {
    if (partner) matched[*partner] = true;
  }
  std::vector<CheckedOp> ops;
  ops.reserve(run.ops.size() + static_cast<std::size_t>(std::ranges::count(matched, false)));
  const auto add_unmatched = [&](std::size_t from, std::size_t index) {
    for (; from < matched.size() && !matched[from]; ++from)
      ops.push_back({nullptr, &baseline->ops[from], index});
  };
  add_unmatched(0, 0);
  for (std::size_t index = 0; index < run.ops.size(); ++index) {
    ops.push_back({&run.ops[index], partners[index] ? &baseline->ops[*partners[index]] : nullptr, index});
    if (partners[index]) add_unmatched(*partners[index] + 1, index);
  }
  return ops;
}

void check_one_side(CheckedOp& op, DumpResult& result) {
  const bool in_run = op.run != nullptr;
  op.status = in_run ? Status::RunOnly : Status::BaselineOnly;
  ++(in_run ? result.counts.run_only : result.counts.baseline_only);
  auto& listed = in_run ? result.run_only : result.baseline_only;
  if (listed.size() < kListedOneSidedOps) listed.push_back((in_run ? op.run : op.baseline)->key);
}

DivergentOp divergence_of(const CheckedOp& op, const NamePool& names) {
  const OpComparison& found = op.comparison;
  return {
      op.run->key,       op.index,           op.baseline->key,      *found.rule, is_collective(op.run->key),
      found.input.error, found.output.error, describe(found, names)};
}

void check_both_sides(CheckedOp& op, const NamePool& names, DumpResult& result) {
  ++result.counts.compared;
  if (is_exempt(op.run->key)) {
    op.status = Status::Exempt;
    return;
  }
  OpComparison& found = op.comparison = compare_ops(*op.run, *op.baseline, names);
  result.counts.max_error = std::max(result.counts.max_error, found.largest_error);
  if (op.finite.output == nullptr && check_finite(*op.baseline).output != nullptr)
    ++result.counts.baseline_non_finite;

  // Views are passed over, since buffers are often sliced before they are filled.
  if (!result.first_divergence && !found.rule && !only_moves_data(op.run->key)) {
    // msprobe's rules look for a jump within one op. They miss an error that grows slowly, or that the first
    // inputs already have.
    if (found.output.error > kDivergedError) {
      found.rule = Rule::Drift;
      found.culprit = found.output.values;
    } else if (found.input.error > kDivergedError && result.earlier_difference.empty()) {
      result.earlier_difference =
          fmt::format("at {}, {}", op.run->key, describe_sizes(found.input.values, names));
    }
  }
  if (!found.rule) return;
  op.status = is_error(*found.rule) ? Status::Error : Status::Warning;
  ++result.counts.divergent;
  if (!result.first_divergence) result.first_divergence = divergence_of(op, names);
  if (op.status == Status::Error && result.counts.errors++ == 0)
    result.first_error = divergence_of(op, names);
}

// By dtype and shape, the last op that reads such a tensor with NaN or infinity.
using LastReaders = std::map<std::pair<NameId, NameId>, std::size_t>;

LastReaders last_readers_of_non_finite(const OpDump& dump) {
  LastReaders readers;
  for (std::size_t index = 0; index < dump.ops.size(); ++index) {
    for (const OpValue& value : dump.ops[index].values) {
      if (value.is_tensor && !value.is_output && !value.is_garbage && !value.statistics.is_finite())
        readers[{value.type, value.form}] = index;
    }
  }
  return readers;
}

// A value that the inputs cannot give is a faulty kernel's if it spreads, and else a statistic that is wrong.
void weigh_against_inputs(CheckedOp& op, const LastReaders& readers, const NamePool& names) {
  NonFiniteCheck& check = op.finite;
  if (check.output == nullptr || check.origin != Origin::Made || !must_be_finite(*op.run, names)) return;
  check.is_impossible = true;
  const auto reader = readers.find({check.output->type, check.output->form});
  const bool spreads = reader != readers.end() && reader->second > op.index;
  if (!spreads) check.origin = Origin::Doubtful;
}

void record_non_finite(CheckedOp& op, const NamePool& names, DumpResult& result) {
  op.status = Status::NonFinite;
  ++result.counts.non_finite;
  result.counts.nan += op.finite.has_nan ? 1 : 0;
  const auto found = [&] {
    return NonFiniteOp{op.run->key, op.index, op.finite.origin, describe(op.finite, names)};
  };
  if (!result.first_non_finite) result.first_non_finite = found();
  // The first non-finite op may be a harmless -inf mask, so the first that produces such a value, or has a
  // NaN, is kept as well.
  if (op.finite.origin == Origin::Doubtful) return;
  if (result.first_made || (op.finite.origin != Origin::Made && !op.finite.has_nan)) return;
  result.first_made = found();
  if (op.finite.makes_nan && op.finite.origin == Origin::Inherited) result.first_made->origin = Origin::Made;
}

}  // namespace

DumpResult examine_dump(OpDump run, std::optional<OpDump> baseline, const NamePool& names,
                        DetailBudget budget) {
  mark_garbage(run, names);
  if (baseline) mark_garbage(*baseline, names);
  DumpResult result{.counts = {.ops = run.ops.size()}};
  std::vector<CheckedOp> ops = merge_ops(run, baseline);
  const LastReaders readers = last_readers_of_non_finite(run);
  for (CheckedOp& op : ops) {
    if (op.run != nullptr) op.finite = check_finite(*op.run);
    weigh_against_inputs(op, readers, names);
    if (op.run != nullptr && op.baseline != nullptr) {
      check_both_sides(op, names, result);
    } else if (baseline) {
      check_one_side(op, result);
    }
    if (op.finite.output != nullptr) record_non_finite(op, names, result);
  }
  result.detail = page_detail(ops, names, budget);
  return result;
}

}  // namespace rlinsight::precision
