#include <algorithm>

#include "../findings.h"
#include "questions.h"

namespace rlinsight::log_view {

void Context::add_finding(LogFinding finding) {
  finding.run = run.name;
  if (finding.timer_index) {
    const Timer& timer = run.timers[*finding.timer_index];
    finding.timer = timer.use == Use::Untimed ? timer.parent : timer.name;
    if (timer.use != Use::Untimed) finding.stage = timer.stage;
  }
  out.findings.push_back(std::move(finding));
}

std::size_t Context::add_mark(Mark mark) {
  out.marks.push_back(std::move(mark));
  return out.marks.size() - 1;
}

void Context::answer(std::string topic, std::string question, std::string message,
                     std::optional<double> cost) {
  out.answers.push_back({std::move(topic), std::move(question), std::move(message), cost});
}

void Context::suspect(Suspicion other) {
  if (!suspicion || other.cost > suspicion->cost) suspicion = std::move(other);
}

std::vector<const Column*> drivers_of(const Run& run, const Timer& timer) {
  const Measures& logged = run.measures;
  std::vector<const Column*> drivers;
  const auto add_first = [&](std::initializer_list<const Column*> columns) {
    const auto* const found = std::ranges::find_if(columns, [](const Column* one) { return !one->empty(); });
    if (found != columns.end()) drivers.push_back(*found);
  };
  if (timer.tokens == TokenKind::All)
    add_first({&logged.tokens, &logged.sequence_length, &logged.response_tokens, &logged.response_length});
  if (timer.tokens == TokenKind::Response) {
    add_first({&logged.response_tokens, &logged.response_length, &logged.tokens, &logged.sequence_length});
    add_first({&logged.longest_response});
  }
  return drivers;
}

RunAnalysis analyse_run(Run run, const TimerTable& table) {
  RunAnalysis out{std::move(run)};
  Context context{out, out.run,
                  out.run.framework.empty() ? &table.front() : framework_named(table, out.run.framework)};
  if (out.run.steps.empty()) {
    for (const FindingKind* kind : {&kSlowdown, &kSlowStep, &kLargeStage, &kMemoryGrowth})
      out.unjudged.push_back({kind, std::nullopt, out.run.name + " has no step"});
    explain_ending(context);
    return out;
  }
  divide_hours(context);
  measure_speed(context);
  find_slowdowns(context);
  find_slow_steps(context);
  find_large_stages(context);
  explain_rollout(context);
  explain_waiting(context);
  follow_memory(context);
  explain_ending(context);
  suggest_profile(context);
  return out;
}

}  // namespace rlinsight::log_view
