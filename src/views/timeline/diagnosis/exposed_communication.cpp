// Time in collectives with no compute beside them, as far as no late rank explains it.
#include <fmt/format.h>

#include <algorithm>

#include "../findings.h"
#include "idle_advice.h"
#include "proofs.h"
#include "questions.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kExposedCommShare = 0.20;

// Of the mean rank, summed over steps.
struct ExposedTime {
  Nanos transfer = 0;
  Nanos bubble = 0;
  Nanos unsplit = 0;     // in calls that are not matched on all their members
  Nanos wait = 0;        // for peers
  Interval longest_run;  // of those with a measured rank
  std::size_t most_workers = 0;
};

ExposedTime exposed_time_of(const DiagnosisContext& context, std::uint32_t stage) {
  ExposedTime time;
  for (const StageRun& stage_run : context.stage_runs) {
    if (stage_run.stage != stage) continue;
    SpanCalls sum;
    Nanos workers = 0;
    for (const WorkerRun& run : stage_run.worker_runs) {
      if (!run.is_measured()) continue;
      ++workers;
      for (const Span* span : run.spans) {
        const SpanCalls& own = context.span_calls[context.index_of(*span)];
        sum.transfer += own.transfer;
        sum.wait += own.wait;
        sum.bubble += own.bubble;
      }
    }
    if (workers == 0) continue;
    time.transfer += sum.transfer / workers;
    time.bubble += sum.bubble / workers;
    time.wait += (sum.wait - sum.bubble) / workers;
    time.most_workers = std::max(time.most_workers, static_cast<std::size_t>(workers));
    time.longest_run = std::ranges::max(time.longest_run, stage_run.time(), {}, &Interval::length);
  }
  time.unsplit = std::max<Nanos>(
      context.diagnosis.stages[stage].split.exposed_comm - time.transfer - time.bubble - time.wait, 0);
  return time;
}

// The row with the most time that no compute hides.
template <typename Fits>
const CollectiveRow* leading_row(const Communication& communication, std::uint32_t stage, const Fits& fits) {
  std::map<std::pair<CollectiveKind, GroupRole>, std::pair<Nanos, const CollectiveRow*>> times;
  for (const CollectiveRow& row : communication.rows) {
    if (row.stage != stage || row.on_host || !fits(row)) continue;
    auto& entry = times.try_emplace({row.kind, row.role}, 0, &row).first->second;
    entry.first += std::min(row.duration - row.hidden, row.duration - row.wait);
  }
  const auto most = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second.first; });
  return most == times.end() ? nullptr : most->second.second;
}

std::string led_by_row(const CollectiveRow* row) {
  if (row == nullptr || row->kind == CollectiveKind::Unknown) return "";
  std::string kind(collective_kind_name(row->kind));
  std::ranges::replace(kind, '_', '-');
  return fmt::format(", most of all {} calls{}{}", kind,
                     row->role == GroupRole::Unknown
                         ? ""
                         : fmt::format(" of {}-parallel groups", group_role_name(row->role)),
                     row->bus_gbps ? fmt::format(", at a bus bandwidth of {:.3g} GB/s", *row->bus_gbps) : "");
}

std::string transfer_advice(const Stage& stage, const CollectiveRow* row) {
  if (row != nullptr && row->role == GroupRole::Tensor) {
    return fmt::format("Use fewer tensor-parallel ranks{}, and keep each group within one host.",
                       !is_verls_own(stage.name) ? ""
                       : stage.name == kRolloutStage
                           ? " (actor_rollout_ref.rollout.tensor_model_parallel_size)"
                           : " (megatron.tensor_model_parallel_size)");
  }
  const bool is_sharding = row != nullptr && (row->kind == CollectiveKind::AllGather ||
                                              row->kind == CollectiveKind::ReduceScatter);
  if (is_sharding && is_verls_own(stage.name) && stage.name != kRolloutStage) {
    return "Give each call more compute to hide behind with larger micro-batches "
           "(ppo_max_token_len_per_gpu), or with "
           "FSDP shard over fewer ranks (fsdp_config.fsdp_size).";
  }
  return "Overlap these calls with compute, or make them fewer and larger with larger batches.";
}

std::string unsplit_evidence(const Communication& communication, std::uint32_t stage) {
  Nanos transit = 0;
  Nanos measured = 0;
  Nanos all = 0;
  bool lacks_members = false;
  for (const CollectiveRow& row : communication.rows) {
    if (row.stage != stage || row.is_whole || row.on_host) continue;
    all += row.transfer;
    measured += row.transit ? row.transfer : 0;
    transit += row.transit.value_or(0);
    lacks_members |=
        row.least_group_size > std::ssize(row.workers) || (!row.group_size && row.workers.size() == 1);
  }
  if (measured > 0 && at_least(measured, 0.9, all)) {
    return fmt::format(
        "By HCCL's tasks, data moves for {} of the time after the last profiled rank has arrived; the rest "
        "is waiting{}.",
        percent_text(transit, measured), lacks_members ? " for ranks that were not profiled" : "");
  }
  return fmt::format("{}, so this may be waiting for a late rank rather than a slow network.",
                     lacks_members ? "Not all ranks of the groups were profiled"
                                   : "The calls could not be followed to all their ranks");
}

struct ExposedWords {
  std::string_view cause;
  std::string doing;  // "is in collectives with no compute beside them"
  std::string rest;   // what follows the amount
  std::string advice;
};

ExposedWords words_for(const DiagnosisContext& context, std::uint32_t index, const ExposedTime& time) {
  const Stage& stage = context.timeline.stages[index];
  const Communication& communication = context.diagnosis.communication;
  const Nanos largest = std::max({time.transfer, time.bubble, time.unsplit});
  const Nanos all = time.transfer + time.bubble + time.unsplit;
  const bool is_alone = at_least(largest, 0.9, all);
  const std::string bare = "is in collectives with no compute beside them";
  if (largest == time.transfer) {
    const CollectiveRow* const row =
        leading_row(communication, index, [](const CollectiveRow& one) { return one.is_whole; });
    return {
        "transfer", is_alone ? "transfers data with no compute beside it" : bare,
        fmt::format("{}{}.", is_alone ? "" : fmt::format("; {} of that is transfer", human_duration(largest)),
                    led_by_row(row)),
        transfer_advice(stage, row)};
  }
  if (largest == time.bubble) {
    return {"pipeline_bubble", is_alone ? "waits for other pipeline stages" : bare,
            is_alone
                ? "."
                : fmt::format("; {} of that is waiting for other pipeline stages.", human_duration(largest)),
            is_verls_own(stage.name)
                ? "Shrink the pipeline's bubble with more micro-batches for each step, or with "
                  "megatron.virtual_pipeline_model_parallel_size."
                : "Shrink the pipeline's bubble with more micro-batches for each step, or an "
                  "interleaved schedule."};
  }
  const CollectiveRow* const row =
      leading_row(communication, index, [](const CollectiveRow& one) { return !one.is_whole; });
  return {
      "", bare, fmt::format("{}. {}", led_by_row(row), unsplit_evidence(communication, index)),
      is_verls_own(stage.name)
          ? "Record all ranks (profiler.all_ranks=true), with the collectives' arguments, to see who is late."
          : "Record all ranks, with the collectives' arguments, to see who is late."};
}

BarChart exposed_proof(const Timeline& timeline, std::uint32_t stage, const TimeSplit& split,
                       const ExposedTime& time) {
  const Nanos others = split.exposed_comm - time.transfer - time.bubble - time.unsplit;
  return {.title = mean_device_title(timeline, stage, time.most_workers),
          .bars = largest_bars({time_bar("compute and copies", split.work()),
                                time_bar("transfers, with no compute", time.transfer, true),
                                time_bar("waiting for pipeline stages", time.bubble, true),
                                time_bar("collectives: transfer or waiting", time.unsplit, true),
                                time_bar("other time in collectives", others), time_bar("idle", split.idle),
                                time_bar("not recorded", split.unknown())})};
}

}  // namespace

void find_exposed_communication(DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  const Nanos time_of_steps = context.time_of_steps();
  for (std::uint32_t stage = 0; stage < timeline.stages.size(); ++stage) {
    const StageProfile& profile = context.diagnosis.stages[stage];
    if (profile.split.exposed_comm < kSmallestCost) continue;
    ExposedTime time = exposed_time_of(context, stage);
    // What a culprit makes its own peers wait is not counted in the first place.
    Nanos explained = std::max<Nanos>(context.explained_wait[stage] - time.wait, 0);
    const bool is_reduced = explained > 0 || time.wait > profile.split.exposed_comm / 10;
    for (Nanos* part : {&time.bubble, &time.unsplit}) {
      const Nanos taken = std::min(*part, explained);
      *part -= taken;
      explained -= taken;
    }
    time.transfer = std::max<Nanos>(time.transfer - context.explained_transfer[stage], 0);
    const Nanos cost = time.transfer + time.bubble + time.unsplit;
    if (!is_bottleneck(cost, kExposedCommShare, profile, time_of_steps)) continue;
    const ExposedWords words = words_for(context, stage, time);
    const std::string message =
        fmt::format("{} {} for {}{}{}", time.most_workers > 1 ? "the mean rank's device" : "the device",
                    words.doing, share_of_stage(timeline, profile, cost),
                    is_reduced ? " beyond waiting for late ranks" : "", words.rest);
    context.diagnosis.findings.push_back(
        {{.kind = &finding_kinds::kExposedComm,
          .message = in_stage(timeline, timeline.stages[stage].name, message),
          .cost = cost,
          .stage = timeline.stages[stage].name,
          .cause = std::string(words.cause),
          .advice = words.advice},
         Evidence{time.longest_run, stage},
         {},
         {},
         of_mean_step(exposed_proof(timeline, stage, profile.split, time), profile.steps)});
  }
}

}  // namespace rlinsight
