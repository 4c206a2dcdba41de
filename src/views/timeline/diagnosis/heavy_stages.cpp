// A pipeline runs at the pace of the stage that takes longest, on its devices or on its hosts. One rank
// stands for each stage, and they are compared as peers are.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "../findings.h"
#include "idle_advice.h"
#include "late_ranks.h"
#include "proofs.h"
#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace {

constexpr double kHeavyStageShare = 0.15;

// One pipeline stage of one job, over the runs of a stage of the step.
struct PipelineStageTimes {
  std::set<std::uint32_t> workers;
  std::vector<const Capture*> captures;  // one of each
  std::set<std::string_view> hosts;
  std::vector<LateStep> runs;
  std::size_t heavy_runs = 0;
  Nanos own = 0;  // its work, or what its host loses
  Nanos excess = 0;
  Nanos work = 0;  // of the other stages
  Nanos duration = 0;
};

using RunsByPlace = std::map<std::uint32_t, std::vector<const WorkerRun*>>;  // each by work
using Pipeline = std::map<std::uint32_t, PipelineStageTimes>;                // by pipeline stage

// That at the lower quartile, so that slow ranks do not make their stage heavy.
const WorkerRun* stand_in(const std::vector<const WorkerRun*>& runs) { return runs[(runs.size() - 1) / 4]; }

// The ranks that a stage lacks may be those of a lighter replica, so a stage with more shows its heaviest.
Nanos work_of_others(const RunsByPlace& places, std::uint32_t own) {
  std::vector<Nanos> work;
  for (const auto& [place, runs] : places) {
    if (place != own)
      work.push_back((runs.size() > places.at(own).size() ? runs.back() : stand_in(runs))->split.work());
  }
  return median(std::move(work));
}

class PipelineComparison {
 public:
  PipelineComparison(const DiagnosisContext& context, std::uint32_t stage, Measure measure)
      : context_(context), measure_(measure) {
    const std::vector<std::uint32_t> jobs = jobs_of_workers(context.timeline);
    for (const StageRun& stage_run : context.stage_runs) {
      if (stage_run.stage != stage || stage_run.is_rollout) continue;
      std::map<std::uint32_t, RunsByPlace> by_job;
      for (const WorkerRun& run : stage_run.worker_runs) {
        const auto place = context.layout.stage_of(run.worker);
        if (place && run.is_comparable() && run.has_device_data && !run.capture->unclosed)
          by_job[jobs[run.worker]][*place].push_back(&run);
      }
      for (auto& [job, places] : by_job) {
        if (places.size() > 1) add_run(stage_run, places, pipelines_[job]);
      }
    }
  }

  [[nodiscard]] bool is_empty() const { return pipelines_.empty(); }

  // The first and the last stage are often equally heavy.
  [[nodiscard]] std::vector<const PipelineStageTimes*> heaviest() const {
    const auto per_run = [](const PipelineStageTimes& one) { return one.own / std::ssize(one.runs); };
    std::vector<const PipelineStageTimes*> found;
    for (const auto& [job, pipeline] : pipelines_) {
      Nanos most = 0;
      for (const auto& [place, one] : pipeline) most = std::max(most, per_run(one));
      for (const auto& [place, one] : pipeline) {
        if (one.excess >= kSmallestCost && at_least(one.excess, kHeavyStageShare, one.work) &&
            4 * one.heavy_runs >= 3 * one.runs.size() && at_least(one.excess, 0.03, one.duration) &&
            at_least(per_run(one), 0.95, most))
          found.push_back(&one);
      }
    }
    return found;
  }

 private:
  void add_run(const StageRun& stage_run, RunsByPlace& places, Pipeline& pipeline) {
    std::vector<const WorkerRun*> stand_ins;
    for (auto& [place, runs] : places) {
      std::ranges::stable_sort(runs, {}, [&](const WorkerRun* run) {
        return measure_ == Measure::Work ? run->split.work() : run->split.idle;
      });
      stand_ins.push_back(stand_in(runs));
    }
    const PeerRun& compared = runs_.emplace_back(peer_run_of(context_, stage_run, stand_ins, measure_));
    auto sample = compared.samples.begin();
    for (const auto& [place, runs] : places) {
      PipelineStageTimes& times = pipeline[place];
      for (const WorkerRun* run : runs) {
        if (times.workers.insert(run->worker).second) times.captures.push_back(run->capture);
        times.hosts.insert(run->capture->origin.host);
      }
      const Nanos work = work_of_others(places, place);
      const Nanos excess = measure_ == Measure::Work ? sample->value - work : sample->excess;
      times.runs.push_back({&compared, &*sample});
      times.heavy_runs += at_least(excess, kHeavyStageShare / 2, work) ? 1 : 0;
      times.own += (sample++)->value;
      times.excess += excess;
      times.work += work;
      times.duration += compared.duration;
    }
  }

  const DiagnosisContext& context_;
  Measure measure_;
  std::deque<PeerRun> runs_;
  std::map<std::uint32_t, Pipeline> pipelines_;  // by job
};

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
  return fmt::format("pipeline stage {} of 0-{}", place.stage, *place.depth - 1);
}

// Its evidence is empty where the stage is simply heavier, as far as one can tell.
LateCause cause_of_heavy_stage(const DiagnosisContext& context, const Stage& stage, PipelinePlace place,
                               Measure measure, const PipelineStageTimes& times) {
  if (measure == Measure::Host) {
    LateCause cause = cause_on_host(context, times.runs);
    if (cause.name == "more_work") cause.advice = layers_advice(stage, place);
    return cause;
  }
  if (const auto slow = slow_on_same_operators(context, times.runs))
    return {slow->name, slow->evidence, device_advice(times.captures)};
  return {cause_of_work(context, times.runs).name == "more_work" ? "more_work" : "", "",
          layers_advice(stage, place)};
}

BarChart heavy_stage_proof(const DiagnosisContext& context, const LateStep& worst, Measure measure) {
  BarChart chart = peer_bars(context.timeline, *worst.peers, measure, {worst.own->run->worker},
                             "one rank of each pipeline stage");
  for (std::size_t i = 0; i < chart.bars.size(); ++i) {
    const auto place = context.layout.places[worst.peers->samples[i].run->worker];
    if (place && place->depth)
      chart.bars[i].label = fmt::format("stage {} ({})", place->stage, chart.bars[i].label);
  }
  chart.bars = telling_bars(std::move(chart.bars), "stage");
  return chart;
}

TimelineFinding heavy_stage_finding(const DiagnosisContext& context, std::uint32_t stage, Measure measure,
                                    const PipelineStageTimes& times) {
  const Timeline& timeline = context.timeline;
  const std::vector<std::uint32_t> workers(times.workers.begin(), times.workers.end());
  const PipelinePlace place = context.layout.places[workers.front()].value_or(PipelinePlace{});
  const LateCause cause = cause_of_heavy_stage(context, timeline.stages[stage], place, measure, times);
  const Nanos runs = std::ssize(times.runs);
  const char* const each = runs > 1 ? " a step" : "";
  std::string message = fmt::format(
      "{} ({}) sets the pace{}: {}.", pipeline_stage_words(place), workers_words(timeline, workers),
      cause.evidence.empty() ? "" : (cause.name.empty() ? "; " : ", because ") + cause.evidence,
      measure == Measure::Host
          ? fmt::format("it loses {}{} against the other stages' hosts", human_duration(times.excess / runs),
                        each)
          : fmt::format("it works {}{} against the other stages' {}, {} more",
                        human_duration(times.own / runs), each, human_duration(times.work / runs),
                        percent_text(times.excess, times.work)));
  if (measure == Measure::Work && cause.name.empty() &&
      (workers.size() == 1 || (times.hosts.size() == 1 && !times.hosts.contains(""))))
    message +=
        fmt::format(" The capture cannot tell that from a slow {}.", workers.size() == 1 ? "device" : "host");
  const LateStep& worst = *std::ranges::max_element(times.runs, {}, &LateStep::cost);
  return {{.kind = &finding_kinds::kUnevenPipeline,
           .message = in_stage(timeline, stage_words(timeline, stage), message),
           .cost = times.excess,
           .stage = timeline.stages[stage].name,
           .cause = std::string(cause.name),
           .ranks = ranks_of(timeline, workers),
           .advice = cause.advice},
          Evidence{worst.own->run->extent.interval(), stage, worst.own->run->worker},
          workers,
          {measure},
          heavy_stage_proof(context, worst, measure)};
}

}  // namespace

void find_heavy_pipeline_stages(DiagnosisContext& context) {
  for (std::uint32_t stage = 0; stage < context.timeline.stages.size(); ++stage) {
    std::map<std::uint32_t, TimelineFinding> findings;  // by first worker
    for (const Measure measure : {Measure::Work, Measure::Host}) {
      const PipelineComparison comparison(context, stage, measure);
      if (!comparison.is_empty()) context.pipelines_compared.insert(stage);
      for (const PipelineStageTimes* times : comparison.heaviest()) {
        TimelineFinding& known = findings[*times->workers.begin()];
        if (times->excess > known.cost) known = heavy_stage_finding(context, stage, measure, *times);
      }
    }
    Nanos delay = 0;
    for (auto& [worker, finding] : findings) {
      delay = std::max(delay, finding.cost.value_or(0));
      context.diagnosis.findings.push_back(std::move(finding));
    }
    context.explained_wait[stage] += delay;
  }
}

}  // namespace rlinsight
