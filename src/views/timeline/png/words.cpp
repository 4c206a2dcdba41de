#include "words.h"

#include <fmt/format.h>

#include <set>
#include <span>

#include "rlinsight/base/text.h"

namespace rlinsight::picture {
namespace {

constexpr std::string_view kPartSeparator = "  ·  ";

std::size_t replica_count(std::span<const Worker> workers) {
  std::set<std::optional<std::int64_t>> replicas;
  for (const Worker& worker : workers) replicas.insert(worker.replica);
  return replicas.size();
}

}  // namespace

std::string subtitle_of(const Timeline& timeline) {
  std::vector<std::string> parts{human_duration(timeline.run_time().length())};
  if (!timeline.steps.empty()) parts.push_back(counted(timeline.steps.size(), "step"));
  parts.push_back(counted(timeline.workers.size(), "worker"));
  parts.push_back(counted(timeline.spans.size(), "span"));
  return joined(parts, kPartSeparator);
}

std::string band_heading(const Timeline& timeline, const Band& band) {
  if (band.pool == Pool::Driver) return "Driver";
  if (band.pool == Pool::Trainer)
    return fmt::format("Training{}{}", kPartSeparator, counted(band.count, "rank"));
  const std::size_t replicas = replica_count(std::span(timeline.workers).subspan(band.first, band.count));
  return fmt::format("Rollout{}{}, {}", kPartSeparator, counted(replicas, "replica"),
                     counted(band.count, "rank"));
}

std::string axis_title(const Timeline& timeline, std::string_view unit, Nanos cut_out) {
  // Anything before the year 2001 comes from a clock that counts from boot, or from the profiler's start.
  constexpr Nanos kEarliestDate = 1'000'000'000 * kSecond;
  const std::string origin =
      timeline.time.start < kEarliestDate ? "the first span" : utc_text(timeline.time.start);
  std::string title = fmt::format("Time ({}) since {}", unit, origin);
  if (cut_out > 0)
    title += fmt::format("{}// skips {} with no span", kPartSeparator, human_duration(cut_out));
  return title;
}

std::string step_label(const Step& step, bool with_duration) {
  if (!with_duration) return fmt::format("step {}", step.number);
  return fmt::format("step {}{}{}", step.number, kPartSeparator, human_duration(step.time.length()));
}

std::string span_name(const Timeline& timeline, const Span& span) {
  return span.stage ? timeline.stages[*span.stage].name : span.role;
}

}  // namespace rlinsight::picture
