#include "span_idle.h"

#include <algorithm>

#include "idle_parts.h"

namespace rlinsight {
namespace {

constexpr std::size_t kGapsOfACapture = 24;

// Two for each: its own time, and the time since those before it.
template <typename Row, typename Ask>
void ask_with_time_before(std::span<Row> rows, std::string_view pauses, const Ask& ask,
                          std::vector<idle::Question>& questions) {
  std::optional<Nanos> reach;
  for (const Row& row : rows) {
    const Interval time = row.time;
    questions.push_back(ask(row));
    questions.push_back({{std::min(reach.value_or(time.start), time.start), time.start}, pauses});
    reach = std::max(reach.value_or(time.end), time.end);
  }
}

}  // namespace

void IdleExplainer::explain(std::int64_t process, const ProcessWork& work,
                            const std::vector<GapsOfDevice>& gaps, std::span<Span> spans,
                            std::vector<Burst>& bursts) {
  if (!spans.front().has_device_data) return;
  std::vector<idle::Question> questions;
  // An engine is off duty, and not idle, before its first burst and after its last.
  const auto of_span = [&](const Span& span) {
    return idle::Question{bursts.empty() ? span.time : work.activity().window.interval(), span.role};
  };
  ask_with_time_before(spans, "", of_span, questions);
  ask_with_time_before(
      std::span(bursts), "pauses", [](const Burst& burst) { return idle::Question{burst.time, "bursts"}; },
      questions);
  for (idle::Question& question : questions) question.time = work.recorded().clipped_to(question.time);

  if (!host_) host_.emplace(trace_, stages_);
  std::vector<IdleParts> answers = idle::idle_parts_of(
      *host_, process, gaps, questions, std::max<std::size_t>(kGapsOfACapture / processes_, 3));
  auto answer = answers.begin();
  for (Span& span : spans) {
    set_idle_parts(span, std::move(*answer++));
    span.causes_before = std::move(answer++->causes);
  }
  for (Burst& burst : bursts) {
    burst.idle = std::move(*answer++);
    burst.idle_before = std::move(*answer++);
  }
}

// On Ascend, idle time is the vendor's, and can be less than the gaps between tasks.
void set_idle_parts(Span& span, IdleParts parts) {
  span.host_wait = std::min(parts.host_wait, span.idle_time);
  span.queued = std::min(parts.queued, span.idle_time - span.host_wait);
  if (span.host_wait < parts.host_wait) {
    for (HostCause& cause : parts.causes)
      cause.time = static_cast<Nanos>(__int128_t{cause.time} * span.host_wait / parts.host_wait);
  }
  constexpr std::size_t kNamedCauses = 8;
  span.host_causes = merged_causes(std::move(parts.causes), kNamedCauses);
  span.longest_gaps = std::move(parts.longest_gaps);
  std::ranges::stable_sort(span.longest_gaps, std::greater(),
                           [](const IdleGap& gap) { return gap.time.length(); });
}

}  // namespace rlinsight
