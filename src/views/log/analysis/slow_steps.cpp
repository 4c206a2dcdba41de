// Single steps that took far longer than their neighbours.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "../findings.h"
#include "proofs.h"
#include "questions.h"
#include "rlinsight/base/text.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kAround = 5;  // steps on each side
constexpr double kSlow = 1.3;
constexpr std::size_t kMostNamedSteps = 3;

struct SlowStep {
  std::size_t index = 0;
  std::size_t timer = 0;
  double usual = 0;  // of that timer
  double excess = 0;
  bool was_profiled = false;
};

// Some frameworks validate inside the step without a timer, and only the results show it.
bool has_untimed_validation(const Run& run, std::size_t index) {
  return std::ranges::any_of(run.curves, [&](const Curve& curve) {
    const bool is_result = curve.name.starts_with("val") || curve.name.starts_with("eval");
    const auto point = std::ranges::lower_bound(curve.points, index - std::min<std::size_t>(index, 1), {},
                                                &CurvePoint::index);
    return is_result && 2 * curve.points.size() <= run.steps.size() + 2 && point != curve.points.end() &&
           point->index <= index;
  });
}

// verl's timer around stopping the profiler is a few microseconds unless that ran.
bool was_profiled(const Run& run, std::size_t index) {
  if (std::ranges::binary_search(run.profiled_steps, run.steps[index])) return true;
  const auto stop = std::ranges::find(run.timers, "stop_profile", &Timer::name);
  return stop != run.timers.end() && stop->seconds[index] > 0.05;
}

void find_slow_work(const Context& context, std::vector<SlowStep>& found) {
  const Run& run = context.run;
  const Indexes& steady = context.steady;
  const double noise = step_to_step_noise(values_at(run.work, steady)) / context.typical();
  for (std::size_t at = 0; at < steady.size(); ++at) {
    const std::size_t first = at - std::min(at, kAround);
    const std::span around =
        std::span(steady).subspan(first, std::min(at + kAround + 1, steady.size()) - first);
    const std::size_t index = steady[at];
    const double seconds = run.work[index];
    if (std::ranges::none_of(around, [&](std::uint32_t other) { return seconds > kSlow * run.work[other]; }))
      continue;
    const bool starts_slowdown = std::ranges::any_of(context.out.marks, [&](const Mark& mark) {
      return (mark.kind == Mark::Kind::Slowdown || (mark.kind == Mark::Kind::SlowSpell && !mark.timer)) &&
             mark.first <= index && index < mark.first + kAround &&
             seconds <
                 kSlow * median(Values(run.work).subspan(index, std::min(kAround, run.work.size() - index)));
    });
    if (starts_slowdown) continue;
    const auto usual = [&](const Column& column) { return median(values_at(column, around)); };
    SlowStep step{index};
    for (std::size_t timer = 0; timer < run.timers.size(); ++timer) {
      const Column& own = run.timers[timer].seconds;
      if (is_work(run.timers[timer].use) && own[index] - usual(own) > step.excess)
        step = {index, timer, usual(own), own[index] - usual(own)};
    }
    double tokens = 1;
    for (const Column* driver : drivers_of(run, run.timers[step.timer]))
      tokens = std::fmax(tokens, (*driver)[index] / usual(*driver));
    const double expected = usual(run.work) * std::pow(tokens, 1.5);
    if (step.excess == 0 || seconds <= expected * std::max(kSlow, 1 + 6 * noise)) continue;
    const bool is_covered = run.timers[step.timer].use != Use::Untimed && !run.timers[step.timer].is_wait;
    if (!is_covered && has_untimed_validation(run, index)) continue;
    step.excess = seconds - usual(run.work);
    step.was_profiled = was_profiled(run, index);
    found.push_back(step);
  }
}

void find_slow_chores(const Context& context, std::vector<SlowStep>& found) {
  for (std::size_t timer = 0; timer < context.run.timers.size(); ++timer) {
    const Timer& chore = context.run.timers[timer];
    if (!is_validation_or_checkpoint(chore.use)) continue;
    // AReaL logs them in every step, as nearly zero where they did not run.
    Column times = chore.seconds;
    std::erase_if(times, [](double seconds) { return !(seconds > 0.1); });
    const double usual = median(times);
    for (std::size_t index = 0; times.size() >= 3 && index < chore.seconds.size(); ++index) {
      const double excess = chore.seconds[index] - usual;
      if (excess > 2 * usual && excess > context.typical()) found.push_back({index, timer, usual, excess});
    }
  }
}

// Their interval, if they come like clockwork.
std::optional<std::int64_t> period_of(const Run& run, const std::vector<SlowStep>& steps) {
  std::int64_t period = 0;
  for (const SlowStep& step : steps)
    period = std::gcd(period, run.steps[step.index] - run.steps[steps.front().index]);
  if (steps.size() < 3 || period < 2) return std::nullopt;
  const std::int64_t beats = (run.steps[steps.back().index] - run.steps[steps.front().index]) / period + 1;
  return 3 * std::ssize(steps) > 2 * beats ? std::optional(period) : std::nullopt;
}

std::string slow_step_text(const Run& run, const SlowStep& step) {
  const Timer& timer = run.timers[step.timer];
  return fmt::format("In step {}{}, {} took {} instead of {}.", run.steps[step.index],
                     step.was_profiled ? ", which was profiled" : "", subject(run, timer),
                     duration(timer.seconds[step.index]), duration(step.usual));
}

double excess_of(const std::vector<SlowStep>& steps) {
  return std::accumulate(steps.begin(), steps.end(), 0.0,
                         [](double total, const SlowStep& one) { return total + one.excess; });
}

BarChart beside_the_usual(const Run& run, const std::vector<SlowStep>& steps) {
  const Timer& timer = run.timers[steps.front().timer];
  BarChart chart{.title = fmt::format("How long {} took", subject(run, timer)),
                 .bars = {time_bar("usually", steps.front().usual)}};
  for (const SlowStep& step : std::span(steps).first(std::min(steps.size(), kMostNamedSteps)))
    chart.bars.push_back(
        time_bar(fmt::format("in step {}", run.steps[step.index]), timer.seconds[step.index], true));
  return chart;
}

// `steps` are of one timer, the worst first. Only those that cost whole steps are worth an alarm.
void add_slow_step_finding(Context& context, std::vector<SlowStep> steps, std::size_t mark) {
  std::erase_if(steps,
                [&](const SlowStep& one) { return one.excess < 3 * context.typical() || one.was_profiled; });
  if (steps.empty() || excess_of(steps) < 0.02 * context.out.whole) return;
  const Run& run = context.run;
  const SlowStep& worst = steps.front();
  LogFinding finding{{.kind = &kSlowStep,
                      .message = slow_step_text(run, worst),
                      .cost = nanos_of(excess_of(steps)),
                      .title = "slow step"}};
  if (steps.size() > 1)
    finding.message += fmt::format(" It also stalled in {}.", counted(steps.size() - 1, "other step"));
  finding.message += fmt::format(" That is {} of the run.", percent(excess_of(steps) / context.out.whole));
  finding.advice = run.timers[worst.timer].use == Use::Checkpoint
                       ? "Check the storage at that time: its free space, quota and load."
                       : "Read the log around that step for retries, timeouts and restarted workers.";
  finding.step = run.steps[worst.index];
  finding.timer_index = worst.timer;
  finding.mark = mark;
  finding.proof = beside_the_usual(run, steps);
  context.add_finding(std::move(finding));
}

}  // namespace

void find_slow_steps(Context& context) {
  constexpr std::size_t kMostMarks = 200;
  const Run& run = context.run;
  if (context.steady.size() <= kAround || !(context.typical() > 0))
    return context.out.unjudged.push_back(
        {&kSlowStep, std::nullopt, run.name + " has too few steps to compare"});
  std::vector<SlowStep> found;
  find_slow_work(context, found);
  find_slow_chores(context, found);
  if (found.empty()) return;

  std::map<std::size_t, std::vector<SlowStep>> by_timer;
  for (const SlowStep& step : found) by_timer[step.timer].push_back(step);
  std::vector<std::string> sentences;
  std::vector<SlowStep> single;
  for (auto& [timer, steps] : by_timer) {
    const auto period = period_of(run, steps);
    std::ranges::stable_sort(steps, std::greater(), &SlowStep::excess);
    const std::size_t first_mark = context.out.marks.size();
    for (const SlowStep& step : std::span(steps).first(std::min(steps.size(), kMostMarks)))
      context.add_mark(
          {Mark::Kind::SlowStep, step.index, step.index, timer, "slow " + run.timers[timer].name});
    if (period) {
      const double usual = steps[steps.size() / 2].excess;
      sentences.push_back(fmt::format("Every {} steps, {} takes {} longer.", *period,
                                      subject(run, run.timers[timer]), duration(usual)));
      std::erase_if(steps, [&](const SlowStep& one) { return one.excess < 3 * (usual + context.typical()); });
    }
    add_slow_step_finding(context, steps, first_mark);
    single.insert(single.end(), steps.begin(), steps.end());
  }
  std::ranges::stable_sort(single, std::greater(), &SlowStep::excess);
  for (const SlowStep& step : std::span(single).first(std::min(single.size(), kMostNamedSteps)))
    sentences.push_back(slow_step_text(run, step));
  if (single.size() > kMostNamedSteps)
    sentences.push_back(fmt::format("All {} slow steps together cost {}.", with_commas(single.size()),
                                    duration(excess_of(single))));
  context.answer("slow_steps", "Which single steps were slow?", joined(sentences, " "), excess_of(found));
}

}  // namespace rlinsight::log_view
