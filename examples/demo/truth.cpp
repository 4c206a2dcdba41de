#include "truth.h"

#include <fmt/format.h>

#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight::demo {

std::vector<TrueSpan> worker_spans(const Recording& recording, const std::string& file) {
  const Process& process = recording.process;
  std::vector<TrueSpan> spans;
  for (const StageRun& run : recording.runs) {
    TrueSpan span{file, std::string(run.stage), process.replica, process.rank, process.step, run.time};
    // Work of one kind never overlaps itself, so plain sums are the lengths of the unions.
    for (const auto& [operation, time] : run.work) {
      if (operation->effect == Effect::Compute) span.compute += time.length();
      if (operation->effect == Effect::Collective) span.exposed_comm += time.length();
      if (operation->is_comm()) span.comm += time.length();
      if (operation->is_copy()) span.copy += time.length();
    }
    spans.push_back(std::move(span));
  }
  return spans;
}

std::vector<TrueSpan> driver_spans(const Job& job, const std::string& file) {
  std::vector<TrueSpan> spans;
  for (const StepPlan& step : job.steps) {
    for (const Range& timer : step.driver) {
      spans.push_back({.file = file, .name = timer.name, .step = step.number, .time = timer.time});
    }
  }
  return spans;
}

std::string truth_json(const Job& job, const std::vector<TrueSpan>& spans) {
  Extent extent;
  for (const TrueSpan& span : spans) extent.add(span.time);
  const Nanos origin = extent.interval().start;

  JsonWriter json(2);
  json.begin_object().key("synthetic").boolean(true);
  json.key("slow_rank").integer(job.slow_rank).key("tail_replica").integer(job.tail_replica);
  json.key("origin_ns").text(std::to_string(origin)).key("spans").begin_array();
  for (const TrueSpan& span : spans) {
    json.begin_object().key("file").text(span.file).key("name").text(span.name);
    json.key("replica").integer(span.replica).key("rank").integer(span.rank).key("step").integer(span.step);
    json.key("start_ns").integer(span.time.start - origin).key("duration_ns").integer(span.time.length());
    json.key("compute_ns").integer(span.compute).key("comm_ns").integer(span.comm);
    json.key("exposed_comm_ns").integer(span.exposed_comm).key("copy_ns").integer(span.copy).end_object();
  }
  return json.end_array().end_object().take() + '\n';
}

std::string readme_text(const Job& job) {
  const Options& options = job.options;
  const auto count = [](int number, std::string_view noun) {
    return counted(static_cast<std::uint64_t>(number), noun);
  };
  std::string text = fmt::format(
      "These profiles are synthetic. rlinsight-demo simulated them from seed {}; no device ran anything.\n\n"
      "The job: {} of {}, {}, {} with {}.\n\nPlanted in every step:\n",
      options.seed, count(options.replicas, "rollout replica"), count(options.replica_ranks, "rank"),
      count(options.ranks, "training rank"), count(options.steps, "step"),
      count(options.stages, "training stage"));
  if (job.slow_rank) {
    text += fmt::format("- The kernels of training rank {} take {}% longer. Its peers wait in collectives.\n",
                        *job.slow_rank, kSlowPace - 100);
  }
  if (job.tail_replica) {
    text += fmt::format("- Rollout replica {} generates about {}% longer than the others.\n",
                        *job.tail_replica, kTailLength - 100);
  }
  return text +
         "- Short gaps between the stages, in which only the driver works.\n\n"
         "truth.json lists every span as it was simulated, in nanoseconds from origin_ns.\n";
}

}  // namespace rlinsight::demo
