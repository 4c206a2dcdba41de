// Why each stage's devices were idle, and the finding where they were so for long.
#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <set>
#include <tuple>

#include "../findings.h"
#include "idle_advice.h"
#include "proofs.h"
#include "questions.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace idle_time {
namespace {

constexpr double kIdleShare = 0.30;
constexpr std::size_t kNamedCauses = 10;
constexpr std::size_t kGapsOfAStage = 10;
constexpr std::size_t kGapsInAll = 50;

struct CauseSum {
  Nanos time = 0;
  double gaps = 0;
};

struct StageSums {
  std::map<std::pair<HostActivity, std::string_view>, CauseSum> causes;  // of the mean worker
  std::vector<std::pair<const Span*, const IdleGap*>> gaps;              // the longest, in that order
  boost::unordered_flat_set<std::uint32_t> workers;
  IdleSetting setting;
};

// A folder alone can give a trace of vLLM the rollout's name.
std::string_view verl_stage_of(const Timeline& timeline, const Span& span) {
  const Stage& stage = timeline.stages[*span.stage];
  if (stage.name != kRolloutStage) return stage.is_known ? std::string_view(stage.name) : "";
  const bool is_verls = timeline.workers[span.worker].replica || span.source == SpanSource::StageRange ||
                        std::ranges::count(timeline.stages, true, &Stage::is_known) > 1;
  return is_verls ? kRolloutStage : "";
}

void keep_if_long(StageSums& sums, const Span& span, const IdleGap& gap) {
  const auto place = std::ranges::upper_bound(sums.gaps, gap.time.length(), std::greater(),
                                              [](const auto& one) { return one.second->time.length(); });
  sums.gaps.emplace(place, &span, &gap);
  if (sums.gaps.size() > kGapsOfAStage) sums.gaps.pop_back();
}

void add_run(const Timeline& timeline, const StageRun& stage_run, StageIdle& idle, StageSums& sums) {
  const Nanos workers =
      std::max<Nanos>(std::ranges::count_if(stage_run.worker_runs, &WorkerRun::is_measured), 1);
  Nanos host_wait = 0;
  Nanos queued = 0;
  for (const WorkerRun& run : stage_run.worker_runs) {
    sums.workers.insert(run.worker);
    if (!run.is_measured()) continue;
    sums.setting = {verl_stage_of(timeline, *run.spans.front()), run.spans.front()->pool == Pool::Rollout,
                    sums.setting.traces_python || run.capture->traces_python};
    for (const Span* span : run.spans) {
      host_wait += span->host_wait;
      queued += span->queued;
      for (const HostCause& cause : span->host_causes) {
        CauseSum& sum = sums.causes[{cause.activity, cause.name}];
        sum.time += cause.time / workers;
        sum.gaps += static_cast<double>(cause.gaps) / static_cast<double>(workers);
      }
      for (const IdleGap& gap : span->longest_gaps) keep_if_long(sums, *span, gap);
    }
  }
  idle.host_wait += host_wait / workers;
  idle.queued += queued / workers;
}

std::vector<HostCause> mean_causes(const StageSums& sums) {
  std::vector<HostCause> causes;
  causes.reserve(sums.causes.size());
  for (const auto& [key, sum] : sums.causes) {
    causes.push_back({key.first, std::string(key.second), sum.time,
                      static_cast<std::uint64_t>(std::max(std::llround(sum.gaps), 1LL))});
  }
  return merged_causes(std::move(causes), kNamedCauses);
}

std::vector<ListedGap> longest_gaps(const Timeline& timeline, const std::vector<StageSums>& stages) {
  std::vector<ListedGap> listed;
  for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
    for (const auto& [span, gap] : stages[stage].gaps)
      listed.push_back({stage, static_cast<std::uint32_t>(span - timeline.spans.data()), *gap});
  }
  std::ranges::stable_sort(listed, std::greater(),
                           [](const ListedGap& one) { return one.gap.time.length(); });
  // Stages can nest.
  std::set<std::pair<std::uint32_t, Interval>> seen;
  std::erase_if(listed, [&](const ListedGap& one) {
    return !seen.emplace(timeline.spans[one.span].worker, one.gap.time).second || seen.size() > kGapsInAll;
  });
  return listed;
}

// For a sentence, the largest first. Synchronisations and the like count together whoever called them, and
// keep the name of a caller that has most of their time.
std::vector<HostCause> stories_of(const std::vector<HostCause>& causes) {
  std::vector<HostCause> stories;
  for (const HostCause& cause : causes) {
    const bool is_code = cause.activity == HostActivity::Function || cause.activity == HostActivity::Operator;
    if (is_code && !cause.name.empty()) stories.push_back(cause);
    if (is_code || std::ranges::count(stories, cause.activity, &HostCause::activity) > 0) continue;
    HostCause story{cause.activity};
    for (const HostCause& other : causes) {
      if (other.activity == cause.activity)
        story = {story.activity, "", story.time + other.time, story.gaps + other.gaps};
    }
    if (at_least(cause.time, 0.8, story.time)) story.name = cause.name;
    stories.push_back(story);
  }
  std::ranges::stable_sort(stories, std::greater(), &HostCause::time);
  return stories;
}

std::string story_text(const HostCause& story, const IdleSetting& setting) {
  std::string text = human_duration(story.time) + " " + host_cause_words(story);
  if (story.activity != HostActivity::SmallLaunches) return text;
  return fmt::format("{} ({} of {} on average{})", text, counted(story.gaps, "gap"),
                     human_duration(story.time / static_cast<Nanos>(story.gaps)),
                     setting.traces_python ? ", lengthened by the recording of Python stacks" : "");
}

struct Why {
  std::string text;  // the end of the message
  std::string cause;
  std::string advice;
};

// `explained` is a part of the idle time that another finding has. Any cause may be of that part.
Why why_host(const StageIdle& idle, Nanos explained, const IdleSetting& setting) {
  const std::vector<HostCause> stories = stories_of(idle.causes);
  std::vector<std::string> parts;
  for (const HostCause& story : stories) {
    if (parts.size() < 2 && at_least(story.time, 0.15, idle.whole()))
      parts.push_back(story_text(story, setting));
  }
  Why why{"the host had not yet launched the next kernel", "",
          "Look through the idle causes, or run preset=flame, since no one cause has most of the wait."};
  if (!parts.empty()) {
    why.text += ": it spent " + joined(parts, ", and ");
  } else if (!stories.empty()) {
    why.text += ", for many reasons: the largest is " + story_text(stories.front(), setting);
  }
  if (stories.empty() || stories.front().time - explained < (idle.whole() - explained) / 3) return why;
  if (stories.front().activity != HostActivity::Unknown)
    why.cause = host_activity_name(stories.front().activity);
  why.advice = host_cause_advice(stories.front(), setting);
  return why;
}

bool is_for_host(const StageIdle& idle) { return at_least(idle.host_wait, 0.5, idle.whole()); }

Why why_idle(const StageIdle& idle, const StageProfile& profile, Nanos explained,
             const IdleSetting& setting) {
  const auto with_share = [&](Nanos part, Why why) {
    why.text = fmt::format("; for {} of {}, {}", percent_text(part, idle.whole()),
                           explained > 0 ? "all its idle time" : "that", why.text);
    return why;
  };
  if (is_for_host(idle)) return with_share(idle.host_wait, why_host(idle, explained, setting));
  if (at_least(idle.queued, 0.5, idle.whole())) {
    return with_share(
        idle.queued,
        {"the launch of the next kernel had already begun", "queued",
         "If the longest gaps are short, run fewer and larger kernels; if they are long, "
         "look for slow launch calls, waits for other streams, or another process on the device."});
  }
  Why why{.advice = "Look at the longest gaps, since the launches do not show one cause."};
  if (!at_least(idle.unknown, 0.5, idle.whole())) {
    why.text = fmt::format(
        "; {} of {} is waiting for the host, and {} queued work", percent_text(idle.host_wait, idle.whole()),
        explained > 0 ? "all its idle time" : "that", percent_text(idle.queued, idle.whole()));
  } else if (at_least(profile.host_comm, 0.5, idle.whole() - explained)) {
    why.text = fmt::format("; the host communicates through gloo for {}", human_duration(profile.host_comm));
  } else if (idle.unknown < idle.whole()) {
    why = with_share(idle.unknown, {"no launch of a next kernel was recorded", "", why.advice});
  } else {
    why.advice = "Record the host's calls as well as the device, since no recorded launch ends these gaps.";
  }
  return why;
}

std::string_view explained_words(const Diagnosis& diagnosis, const std::string& stage) {
  const bool has_tail = std::ranges::any_of(diagnosis.findings, [&](const Finding& finding) {
    return finding.kind == &finding_kinds::kLongTail && finding.stage == stage;
  });
  return has_tail ? " beyond waiting for the tail" : " beyond what a straggler causes";
}

std::vector<BarChart::Bar> idle_bars(const StageIdle& idle, const TimeSplit& split) {
  constexpr std::size_t kCausesWithBars = 3;
  std::vector<BarChart::Bar> bars{time_bar("compute and copies", split.work()),
                                  time_bar("collectives, with no compute", split.exposed_comm),
                                  time_bar("idle: queued work", idle.queued, true),
                                  time_bar("idle: cause unknown", idle.unknown, true),
                                  time_bar("not recorded", split.unknown())};
  std::vector<HostCause> stories = stories_of(idle.causes);
  stories.resize(std::min(stories.size(), kCausesWithBars));
  Nanos rest = idle.host_wait;
  for (const HostCause& story : stories) {
    bars.push_back(time_bar("idle: host " + host_cause_words(story), story.time, true));
    rest -= story.time;
  }
  bars.push_back(time_bar("idle: host on other things", rest, true));
  return largest_bars(std::move(bars));
}

void add_finding(DiagnosisContext& context, std::uint32_t stage, const StageSums& sums, Nanos time_of_steps) {
  const Timeline& timeline = context.timeline;
  const std::string& name = timeline.stages[stage].name;
  const StageProfile& profile = context.diagnosis.stages[stage];
  const Nanos explained = context.explained_idle[stage];
  const Nanos cost = profile.split.idle - explained;
  if (!is_bottleneck(cost, kIdleShare, profile, time_of_steps)) return;
  const StageIdle& idle = context.diagnosis.idle.stages[stage];
  const Why why = why_idle(idle, profile, explained, sums.setting);
  const std::string message = fmt::format(
      "{} has no work for {}{}{}.", sums.workers.size() > 1 ? "the mean rank's device" : "the device",
      share_of_stage(timeline, profile, cost), explained > 0 ? explained_words(context.diagnosis, name) : "",
      why.text);
  context.diagnosis.findings.push_back(
      {{.kind = &finding_kinds::kLowUtilization,
        .message = in_stage(timeline, name, message),
        .cost = cost,
        .stage = name,
        .cause = why.cause,
        .advice = why.advice},
       Evidence{profile.longest_run, stage},
       {},
       {is_for_host(idle) ? Measure::Host : Measure::Work},
       of_mean_step({.title = mean_device_title(timeline, stage, sums.workers.size()),
                     .bars = idle_bars(idle, profile.split)},
                    profile.steps)});
}

}  // namespace
}  // namespace idle_time

void diagnose_idle_time(DiagnosisContext& context) {
  IdleTime& idle = context.diagnosis.idle;
  idle.stages.resize(context.timeline.stages.size());
  std::vector<idle_time::StageSums> sums(idle.stages.size());
  for_each_run_by_stage(context.timeline, context.stage_runs, [&](const StageRun& run) {
    idle_time::add_run(context.timeline, run, idle.stages[run.stage], sums[run.stage]);
  });

  const Nanos time_of_steps = context.time_of_steps();
  for (std::uint32_t stage = 0; stage < sums.size(); ++stage) {
    StageIdle& own = idle.stages[stage];
    own.unknown = std::max<Nanos>(context.diagnosis.stages[stage].split.idle - own.host_wait - own.queued, 0);
    own.causes = idle_time::mean_causes(sums[stage]);
    idle_time::add_finding(context, stage, sums[stage], time_of_steps);
  }
  idle.longest_gaps = idle_time::longest_gaps(context.timeline, sums);
}

}  // namespace rlinsight
