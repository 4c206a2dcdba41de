// A pipeline runs at the pace of the stage with the most work.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "../findings.h"
#include "idle_advice.h"
#include "questions.h"
#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace {

constexpr double kHeavyStageShare = 0.15;

// One pipeline stage of one job, over the runs of a stage of the step.
struct PipelineStageWork {
  std::set<std::uint32_t> workers;
  std::size_t runs = 0;
  std::size_t heavy_runs = 0;
  Nanos work = 0;
  Nanos others = 0;  // the median of the other pipeline stages
  Nanos largest_excess = -kLatestTime;
  const WorkerRun* worst = nullptr;
};

using PipelineKey = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;  // stage, job, pipeline stage
using PipelineWork = std::map<PipelineKey, PipelineStageWork>;

// A pipeline stage's work is that of its rank at the lower quartile, so that slow ranks do not make it heavy.
void add_pipeline_run(const StageRun& stage_run, std::uint32_t job,
                      std::map<std::uint32_t, std::vector<const WorkerRun*>>& stages, PipelineWork& all) {
  const auto typical_of = [](const std::vector<const WorkerRun*>& runs) {
    return runs[(runs.size() - 1) / 4];
  };
  for (auto& [place, runs] : stages) {
    std::ranges::stable_sort(runs, {}, [](const WorkerRun* run) { return run->split.work(); });
  }
  for (const auto& [place, runs] : stages) {
    const WorkerRun* const run = typical_of(runs);
    std::vector<Nanos> rest;
    // The ranks that a stage lacks may be those of a lighter replica.
    for (const auto& [other_place, others] : stages) {
      const WorkerRun* const other = others.size() > runs.size() ? others.back() : typical_of(others);
      if (other_place != place) rest.push_back(other->split.work());
    }
    const Nanos others = median(std::move(rest));
    const Nanos excess = run->split.work() - others;
    PipelineStageWork& own = all[{stage_run.stage, job, place}];
    for (const WorkerRun* member : runs) own.workers.insert(member->worker);
    ++own.runs;
    own.heavy_runs += at_least(excess, kHeavyStageShare / 2, others) ? 1 : 0;
    own.work += run->split.work();
    own.others += others;
    if (excess > own.largest_excess) std::tie(own.largest_excess, own.worst) = std::pair(excess, run);
  }
}

PipelineWork pipeline_work_of(const DiagnosisContext& context) {
  const std::vector<std::uint32_t> jobs = jobs_of_workers(context.timeline);
  PipelineWork all;
  for (const StageRun& stage_run : context.stage_runs) {
    std::map<std::uint32_t, std::map<std::uint32_t, std::vector<const WorkerRun*>>> by_job;
    for (const WorkerRun& run : stage_run.worker_runs) {
      const auto place = context.layout.stage_of(run.worker);
      if (place && !stage_run.is_rollout && run.is_comparable() && run.has_device_data &&
          !run.capture->unclosed)
        by_job[jobs[run.worker]][*place].push_back(&run);
    }
    for (auto& [job, stages] : by_job) {
      if (stages.size() > 1) add_pipeline_run(stage_run, job, stages, all);
    }
  }
  return all;
}

std::string layers_advice(const Stage& stage, PipelinePlace place) {
  const bool is_first = place.depth && place.stage == 0;
  const bool is_last = place.depth == place.stage + 1;
  if (!is_first && !is_last) return "Move layers from that pipeline stage to the lighter ones.";
  const std::string text =
      is_last ? "Give the last stage, which also computes the logits and the loss, fewer layers"
              : "Give the first stage, which also holds the embedding, fewer layers";
  if (!is_verls_own(stage.name)) return text + ".";
  return fmt::format(
      "{}, with "
      "actor_rollout_ref.actor.megatron.override_transformer_config.num_layers_in_{}_pipeline_stage.",
      text, is_last ? "last" : "first");
}

std::string pipeline_stage_words(PipelinePlace place) {
  if (!place.depth) return "one pipeline stage";
  if (place.stage == 0 || place.depth == place.stage + 1)
    return fmt::format("the {} of {} pipeline stages", place.stage == 0 ? "first" : "last", *place.depth);
  return fmt::format("pipeline stage {} (of 0-{})", place.stage, *place.depth - 1);
}

TimelineFinding heavy_stage_finding(const DiagnosisContext& context, std::uint32_t stage,
                                    const PipelineStageWork& own) {
  const Timeline& timeline = context.timeline;
  const std::vector<std::uint32_t> workers(own.workers.begin(), own.workers.end());
  const PipelinePlace place = context.layout.places[workers.front()].value_or(PipelinePlace{});
  const auto runs = static_cast<Nanos>(own.runs);
  std::string message =
      fmt::format("{} ({}) sets the pace: it works {}{} against the other stages' {}, {} more.",
                  pipeline_stage_words(place), workers_words(timeline, workers),
                  human_duration(own.work / runs), runs > 1 ? " a step" : "",
                  human_duration(own.others / runs), percent_text(own.work - own.others, own.others));
  if (workers.size() == 1) message += " With one rank of it profiled, a slow device would look the same.";
  return {{.kind = &finding_kinds::kUnevenPipeline,
           .message = timeline.is_plain() ? capitalised(message)
                                          : fmt::format("In {}, {}", stage_words(timeline, stage), message),
           .cost = own.work - own.others,
           .stage = timeline.stages[stage].name,
           .ranks = ranks_of(timeline, workers),
           .advice = layers_advice(timeline.stages[stage], place)},
          Evidence{own.worst->extent.interval(), stage, own.worst->worker},
          workers};
}

}  // namespace

void find_heavy_pipeline_stages(DiagnosisContext& context) {
  const PipelineWork all = pipeline_work_of(context);
  const auto pipeline_of = [](const PipelineKey& key) {
    return std::pair(std::get<0>(key), std::get<1>(key));
  };
  std::map<std::pair<std::uint32_t, std::uint32_t>, Nanos> most_work;  // in a step
  for (const auto& [key, own] : all) {
    Nanos& most = most_work[pipeline_of(key)];
    most = std::max(most, own.work / static_cast<Nanos>(own.runs));
    context.pipelines_compared.insert(std::get<0>(key));
  }
  std::map<std::uint32_t, Nanos> delays;
  for (const auto& [key, own] : all) {
    const Nanos excess = own.work - own.others;
    if (excess < kSmallestCost || !at_least(excess, kHeavyStageShare, own.others) ||
        4 * own.heavy_runs < 3 * own.runs || !at_least(own.largest_excess, 0.03, own.worst->split.duration) ||
        !at_least(own.work / static_cast<Nanos>(own.runs), 0.95, most_work[pipeline_of(key)]))
      continue;
    const std::uint32_t stage = std::get<0>(key);
    delays[stage] = std::max(delays[stage], excess);
    context.diagnosis.findings.push_back(heavy_stage_finding(context, stage, own));
  }
  for (const auto& [stage, delay] : delays) context.explained_wait[stage] += delay;
}

}  // namespace rlinsight
