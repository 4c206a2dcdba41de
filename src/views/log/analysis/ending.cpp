// How did the run end, and how often was it restarted?
#include <fmt/format.h>

#include <algorithm>

#include "../findings.h"
#include "questions.h"
#include "rlinsight/base/text.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

// Completes "The run ...".
std::string cause_text(const Ending& ending) {
  const std::string where = ending.timer.empty() ? "" : " in " + ending.timer;
  switch (ending.how) {
    case End::DeviceMemory:
      return "ran out of device memory" + where +
             (ending.asked.empty() ? "" : ", asking for " + ending.asked);
    case End::HostMemory:
      return "ran out of host memory" + where;
    case End::CollectiveTimeout:
      return fmt::format("ended in a collective's timeout: {} waited {}in {}",
                         ending.rank ? fmt::format("rank {}", *ending.rank) : "a rank",
                         ending.timeout ? duration(*ending.timeout) + " " : "",
                         ending.collective.empty() ? "a collective" : ending.collective);
    case End::Killed:
      return contains(ending.line, "TIME LIMIT")  ? "reached the scheduler's time limit"
             : contains(ending.line, "CANCELLED") ? "was cancelled"
                                                  : "was ended by a signal";
    default:
      return ending.line.starts_with("KeyboardInterrupt")
                 ? "was interrupted" + where
                 : (ending.may_be_caught ? "raised an error" : "ended in an error") + where;
  }
}

std::string advice_for(const Ending& ending) {
  switch (ending.how) {
    case End::DeviceMemory:
      return ending.timer == "gen" ? "Lower the rollout's gpu_memory_utilization, or the number of sequences "
                                     "that it runs at once."
             : ending.timer.empty() || contains(ending.timer, "weights")
                 ? "Lower the micro-batch size or the rollout's share of the memory, or offload more."
                 : "Lower that stage's micro-batch size or its tokens per device, or offload more.";
    case End::HostMemory:
      return "Offload less to the host, or run fewer data and reward workers on a node.";
    case End::CollectiveTimeout:
      return "A rank that reports a timeout is one that waited. Look for the rank that did not report it, "
             "and read its last lines.";
    default:
      return "";
  }
}

std::string restarts_text(Context& context) {
  constexpr std::size_t kMostNamed = 3;
  const Run& run = context.run;
  if (run.restarts.empty()) return "";
  std::vector<std::string> named;
  std::uint64_t redone = 0;
  double cost = 0;
  for (const Restart& restart : run.restarts) {
    const std::int64_t step = run.steps[restart.index];
    context.add_mark({Mark::Kind::Restart, restart.index, restart.index, std::nullopt, "restart"});
    redone += restart.redone_steps;
    cost += restart.redone + restart.down.value_or(0);
    if (named.size() < kMostNamed)
      named.push_back(fmt::format(
          "at step {}{}", step, restart.ending.is_error() ? " (it " + cause_text(restart.ending) + ")" : ""));
  }
  if (run.restarts.size() > kMostNamed)
    named.push_back(counted(run.restarts.size() - kMostNamed, "more time"));
  const bool knows_downtime =
      std::ranges::all_of(run.restarts, [](const Restart& one) { return one.down.has_value(); });
  std::string text = fmt::format(" Earlier, it was resumed {}.", listed(named));
  if (redone > 0) text += fmt::format(" {} had to be done again.", counted(redone, "step"));
  if (cost > 0)
    text += fmt::format(" That cost {}{}.", duration(cost),
                        knows_downtime ? "" : ", and a downtime that the log does not show");
  return text;
}

std::string stop_text(const Run& run) {
  if (run.steps.empty())
    return "The log stops before the first step, with no error. The job is still starting, or was killed.";
  const std::string last = fmt::format("step {}{}", run.steps.back(),
                                       run.planned_steps ? fmt::format(" of {}", *run.planned_steps) : "");
  if (run.ending.how == End::Finished) return fmt::format("It finished after {}.", last);
  if (run.ending.how == End::NotShown) return "Its last step is not among those chosen.";
  if (!run.has_console) return fmt::format("The last is {}. Only a console log tells how a run ended.", last);
  return fmt::format("The log just stops after {}, with no error. {}", last,
                     run.planned_steps ? "The run is still going, was killed, or the log is cut."
                                       : "The run may be over, still going or killed.");
}

}  // namespace

void explain_ending(Context& context) {
  const Run& run = context.run;
  const Ending& ending = run.ending;
  std::string text;
  if (ending.is_error()) {
    text = fmt::format(
        "{}, the run {}.",
        run.steps.empty() ? "Before its first step" : fmt::format("After step {}", run.steps.back()),
        cause_text(ending));
    if (ending.may_be_caught) text += " The log ends there, but does not say that the job stopped.";
    LogFinding finding{{.kind = &kCrash,
                        .message = text + (ending.line.empty() ? "" : " Its error: " + ending.line),
                        .rank = ending.rank,
                        .advice = advice_for(ending)}};
    finding.cause = end_name(ending.how);
    finding.timer = ending.timer;
    if (const auto timer = std::ranges::find(run.timers, ending.timer, &Timer::name);
        timer != run.timers.end()) {
      finding.timer_index = timer - run.timers.begin();
    } else if (const TimerRule* rule = context.framework->rule_of(ending.timer)) {
      finding.stage = rule->stage.empty() ? rule->name : rule->stage;
    }
    if (!run.steps.empty()) {
      finding.step = run.steps.back() + 1;
      finding.mark = context.add_mark(
          {Mark::Kind::Crash, run.steps.size() - 1, run.steps.size() - 1, std::nullopt, "crash"});
    }
    context.add_finding(std::move(finding));
  } else {
    text = stop_text(run);
    if (ending.how == End::NotShown || (!run.has_console && ending.how != End::Finished))
      context.out.unjudged.push_back(
          {&kCrash, std::nullopt,
           fmt::format("the end of {} is not in what was read. Give its console log", run.name)});
  }
  context.answer("end", "How did it end?", text + restarts_text(context));
}

}  // namespace rlinsight::log_view
