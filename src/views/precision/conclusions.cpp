// From the results of single dumps to those of the run.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "checks.h"
#include "findings.h"
#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

void add_counts(OpCounts& total, const OpCounts& more) {
  for (const auto count :
       {&OpCounts::ops, &OpCounts::non_finite, &OpCounts::nan, &OpCounts::compared, &OpCounts::divergent,
        &OpCounts::errors, &OpCounts::run_only, &OpCounts::baseline_only, &OpCounts::baseline_non_finite})
    total.*count += more.*count;
  total.max_error = std::max(total.max_error, more.max_error);
}

// Sorts the ranks by who had a non-finite value first. Ranks share no clock, so an op's position decides. But
// a rank that produced the value comes before one that received it in a collective. All ranks have the -inf
// of an attention mask, so a rank that later produces a NaN is judged by that op.
auto precedence(const DumpResult& dump, const NonFiniteOp& first) {
  const bool made_later =
      dump.first_made && dump.first_made->origin == Origin::Made && first.origin != Origin::Received;
  const NonFiniteOp& op = made_later ? *dump.first_made : first;
  return std::tuple(op.origin != Origin::Made, op.origin == Origin::Doubtful, op.origin == Origin::Received,
                    op.index, op.origin);
}
auto precedence(const DumpResult& /*dump*/, const DivergentOp& op) {
  return std::tuple(op.is_collective, op.index);
}

struct StageTrouble {
  std::size_t first = 0;  // the dump
  std::size_t dumps = 0;
};

// For each stage in which `found` is set anywhere, in the order in which that happened.
template <typename Op>
std::vector<StageTrouble> trouble_by_stage(const std::vector<DumpResult>& dumps,
                                           std::optional<Op> DumpResult::* found) {
  std::vector<StageTrouble> troubles;
  std::map<std::optional<std::string>, std::size_t> position;
  for (std::size_t index = 0; index < dumps.size(); ++index) {
    const DumpResult& dump = dumps[index];
    if (!(dump.*found)) continue;
    if (position.emplace(dump.id.stage, troubles.size()).second) troubles.push_back({index, 0});
    StageTrouble& trouble = troubles[position[dump.id.stage]];
    ++trouble.dumps;
    const DumpResult& first = dumps[trouble.first];
    const bool same_pass = first.id.step == dump.id.step && first.id.inner_step == dump.id.inner_step;
    if (same_pass && precedence(dump, *(dump.*found)) < precedence(first, *(first.*found)))
      trouble.first = index;
  }
  return troubles;
}

std::string place_text(const DumpId& id) {
  return id.step || id.stage || id.rank ? fmt::format(" ({})", dump_label(id)) : "";
}

std::string non_finite_message(const DumpResult& dump) {
  const NonFiniteOp& first = *dump.first_non_finite;
  std::string message = fmt::format("{}{} is the first op that is not finite: {}.", first.op,
                                    place_text(dump.id), first.reason);
  if (first.origin == Origin::Inherited)
    message +=
        " No earlier op of this dump returned it, so it arose before the dump or in code that msprobe does "
        "not record.";
  if (dump.first_made && dump.first_made->index != first.index)
    message += fmt::format(" The first with NaN or a new overflow is {}: {}.", dump.first_made->op,
                           dump.first_made->reason);
  return message;
}

std::string divergence_message(const DumpResult& dump) {
  const DivergentOp& first = *dump.first_divergence;
  std::string message =
      fmt::format("{}{} is the first op that diverges: {}.", first.op, place_text(dump.id), first.reason);
  if (first.is_collective) message += " It is a collective, so the cause may be on another rank.";
  if (!dump.earlier_difference.empty()) message += fmt::format(" Earlier, {}.", dump.earlier_difference);
  if (!is_error(first.rule) && dump.first_error)
    message += fmt::format(" This is a warning; the first error is {}.", dump.first_error->op);
  return message;
}

// Adds a finding per stage, and returns the dump with the first of all.
template <typename Op>
std::optional<std::size_t> report_trouble(Precision& precision, std::optional<Op> DumpResult::* found,
                                          const char* title, std::string (*message_of)(const DumpResult&),
                                          std::vector<Finding>& findings) {
  const std::vector<StageTrouble> troubles = trouble_by_stage(precision.dumps, found);
  for (const auto& [first, dumps] : troubles) {
    const DumpResult& dump = precision.dumps[first];
    std::string message = message_of(dump);
    if (dumps > 1)
      message += fmt::format(" {}{} {} affected.", counted(dumps - 1, "more dump"),
                             dump.id.stage ? " of this stage" : "", dumps == 2 ? "is" : "are");
    if (first != troubles.front().first) message.insert(0, "In a later stage, ");
    findings.push_back({.kind = &finding_kinds::kPrecision,
                        .message = std::move(message),
                        .stage = dump.id.stage,
                        .rank = dump.id.rank,
                        .title = title});
    precision.evidence.push_back({first, (dump.*found)->index});
  }
  return troubles.empty() ? std::nullopt : std::optional(troubles.front().first);
}

}  // namespace

std::vector<Finding> summarise_run(Precision& precision) {
  for (const DumpResult& dump : precision.dumps) add_counts(precision.counts, dump.counts);
  std::vector<Finding> findings;
  precision.non_finite_dump =
      report_trouble(precision, &DumpResult::first_non_finite, "not finite", non_finite_message, findings);
  precision.divergent_dump =
      report_trouble(precision, &DumpResult::first_divergence, "divergence", divergence_message, findings);
  return findings;
}

}  // namespace rlinsight::precision
