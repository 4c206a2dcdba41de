#include "path_track.h"

#include <fmt/format.h>

#include <array>

namespace rlinsight::perfetto {
namespace {

constexpr std::array<std::string_view, 4> kLegKindNames{"device", "host", "transfer", "between_stages"};

struct LegOfStep {
  const PathLeg* leg = nullptr;
  std::int64_t step = 0;
};

std::string_view leg_kind_name(const PathLeg& leg) {
  return kLegKindNames[static_cast<std::size_t>(leg.kind)];
}

std::string leg_slice_name(const Timeline& timeline, const PathLeg& leg) {
  if (leg.kind == LegKind::BetweenStages) return "between stages";
  return fmt::format("{}: {}", timeline.workers[leg.worker].label, leg_kind_name(leg));
}

void describe_leg(const Timeline& timeline, LegOfStep one, Details& details) {
  const PathLeg& leg = *one.leg;
  const Worker& worker = timeline.workers[leg.worker];
  auto& arguments = details.arguments;
  arguments.emplace_back("step", one.step);
  arguments.emplace_back("kind", leg_kind_name(leg));
  arguments.emplace_back("worker", std::string_view(worker.label));
  if (worker.rank) arguments.emplace_back("rank", *worker.rank);
  if (worker.replica) arguments.emplace_back("replica", *worker.replica);
  if (leg.stage) arguments.emplace_back("stage", std::string_view(timeline.stages[*leg.stage].name));
  if (leg.is_inferred) arguments.emplace_back("inferred", std::int64_t{1});
  if (leg.lacks_ranks) arguments.emplace_back("lacks_ranks", std::int64_t{1});
}

}  // namespace

void add_path_track(Writer& writer, const Track& track, const Timeline& timeline, const Replay& replay) {
  std::vector<LegOfStep> legs;
  std::vector<Slice> slices;
  for (const StepPath& path : replay.paths) {
    for (const PathLeg& leg : path.legs) {
      slices.push_back({leg.time, writer.name(leg_slice_name(timeline, leg)), writer.category("path"),
                        static_cast<std::uint32_t>(legs.size())});
      legs.push_back({&leg, timeline.steps[path.step].number});
    }
  }
  std::array<std::string, kPathClasses> time_names;
  for (std::size_t i = 0; i < kPathClasses; ++i) time_names[i] = fmt::format("{}_ms", kPathClassNames[i]);
  writer.add_slices(track, std::move(slices), Nesting::Flat, [&](std::uint32_t item, Details& details) {
    describe_leg(timeline, legs[item], details);
    for (std::size_t i = 0; i < kPathClasses; ++i) {
      if (const Nanos time = legs[item].leg->split.times[i]; time != 0)
        details.arguments.emplace_back(time_names[i], static_cast<double>(time) / kMillisecond);
    }
  });
}

}  // namespace rlinsight::perfetto
