#include <fmt/format.h>

#include <algorithm>

#include "path_track.h"
#include "rlinsight/report/perfetto_writer.h"
#include "tracks.h"

namespace rlinsight::perfetto {
namespace {

// The shift that makes all times positive, as Perfetto needs, with room for host events before the first
// span.
Nanos lift_above_zero(const Timeline& timeline, const Replay& replay) {
  Nanos earliest = timeline.time.start;
  for (const Capture& capture : timeline.captures) earliest = std::min(earliest, capture.detail.origin);
  for (const StepPath& path : replay.paths)
    for (const PathLeg& leg : path.legs) earliest = std::min(earliest, leg.time.start);
  return earliest < 0 ? 3600 * kSecond - earliest : 0;
}

std::string pool_title(Pool pool) {
  if (pool == Pool::Driver) return "Driver";
  return pool == Pool::Rollout ? "Rollout replicas" : "Training ranks";
}

// Returns the track of each worker. Workers are sorted by pool and replica.
std::vector<TrackId> add_worker_groups(Writer& writer, const Timeline& timeline, TrackId root) {
  std::vector<TrackId> tracks;
  tracks.reserve(timeline.workers.size());
  const Worker* previous = nullptr;
  TrackId pool = 0;
  TrackId parent = 0;
  for (const Worker& worker : timeline.workers) {
    const auto order = static_cast<std::int32_t>(tracks.size() + 1);
    const bool new_pool = previous == nullptr || previous->pool != worker.pool;
    if (new_pool) parent = pool = writer.add_group({root, pool_title(worker.pool), order});
    if (worker.replica && (new_pool || previous->replica != worker.replica))
      parent = writer.add_group({pool, fmt::format("replica {}", *worker.replica), order});
    tracks.push_back(writer.add_group({parent, worker.label, order}));
    previous = &worker;
  }
  return tracks;
}

// The steps, and below them each stage from its first start to its last end on any rank.
void add_steps(Writer& writer, const Timeline& timeline, TrackId root) {
  std::vector<Slice> steps;
  steps.reserve(timeline.steps.size());
  std::vector<Slice> stages;
  for (const Step& step : timeline.steps) {
    steps.push_back({step.time, writer.name(fmt::format("step {}", step.number)), writer.category("step")});
    for (const StepStage& stage : step.stages)
      stages.push_back(
          {stage.extent, writer.name(timeline.stages[stage.stage].name), writer.category("overview")});
  }
  writer.add_slices({root, "Steps", -2}, std::move(steps), Nesting::Flat);
  writer.add_slices({root, "Stages of all ranks", -1}, std::move(stages), Nesting::Flat);
}

void describe_span(const Timeline& timeline, const Span& span, Details& details) {
  const auto add_time = [&](std::string_view name, Nanos time) {
    details.arguments.emplace_back(name, static_cast<double>(time) / kMillisecond);
  };
  details.arguments.emplace_back("role", std::string_view(span.role));
  if (span.step) details.arguments.emplace_back("step", *span.step);
  details.arguments.emplace_back("file", std::string_view(timeline.captures[span.capture].file));
  if (const auto idle = span.idle()) {
    add_time("compute_ms", span.figures.compute);
    add_time("exposed_comm_ms", span.figures.exposed_comm);
    add_time("idle_ms", *idle);
  }
}

void add_stages(Writer& writer, const Timeline& timeline, const std::vector<TrackId>& worker_tracks) {
  std::vector<std::vector<Slice>> slices(timeline.workers.size());
  const std::uint32_t category = writer.category("stage");
  for (std::uint32_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    const std::string& name = span.stage ? timeline.stages[*span.stage].name : span.role;
    slices[span.worker].push_back({span.time, writer.name(name), category, index});
  }
  for (std::size_t worker = 0; worker < slices.size(); ++worker) {
    writer.add_slices({worker_tracks[worker], "stages", 0}, std::move(slices[worker]), Nesting::Nested,
                      [&](std::uint32_t item, Details& details) {
                        describe_span(timeline, timeline.spans[item], details);
                      });
  }
}

}  // namespace

TimelineExport begin_export(const Timeline& timeline, const Replay& replay, Level level, bool only_in_spans) {
  const Nanos lift = lift_above_zero(timeline, replay);
  Writer writer(0, lift);
  const TrackId root = writer.add_group({0, timeline.title + (timeline.synthetic ? " (synthetic)" : "")});
  add_steps(writer, timeline, root);
  add_path_track(writer, {root, "Critical path", 0}, timeline, replay);
  const std::vector<TrackId> worker_tracks = add_worker_groups(writer, timeline, root);
  add_stages(writer, timeline, worker_tracks);

  std::vector<CapturePlace> places;
  places.reserve(timeline.captures.size());
  for (const Capture& capture : timeline.captures) {
    places.push_back({.sequence = static_cast<std::uint32_t>(places.size() + 1),
                      .shift = lift + capture.clock_shift,
                      .pid = capture.origin.pid.value_or(0),
                      .level = level,
                      .only_in_spans = only_in_spans});
  }
  for (const Span& span : timeline.spans) {
    const Nanos shift = timeline.captures[span.capture].clock_shift;
    const Interval on_host = span.source == SpanSource::Capture ? span.time : span.on_host;
    places[span.capture].spans.push_back(
        {span.time.shifted(-shift), on_host.shifted(-shift), span.process, worker_tracks[span.worker]});
  }
  return {writer.finish(), std::move(places)};
}

}  // namespace rlinsight::perfetto
