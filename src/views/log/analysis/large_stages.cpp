// Stages that should take little time, and do not.
#include <fmt/format.h>

#include <algorithm>

#include "../findings.h"
#include "proofs.h"
#include "questions.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

BarChart among_the_stages(const Context& context, const Timer& large) {
  BarChart chart{.title = "The median time of the largest stages in a step"};
  for (const Timer& timer : context.run.timers) {
    if (!is_work(timer.use)) continue;
    const double usual = context.steady_median(timer.seconds);
    if (usual >= 0.005 * context.typical())
      chart.bars.push_back(time_bar(timer.name, usual, &timer == &large));
  }
  keep_longest(chart);
  return chart;
}

}  // namespace

void find_large_stages(Context& context) {
  const Run& run = context.run;
  for (std::size_t index = 0; index < run.timers.size(); ++index) {
    const Timer& timer = run.timers[index];
    const TimerRule* const rule = context.framework->rule_of(timer.name);
    const bool is_untimed = timer.use == Use::Untimed;
    if (!is_untimed && (timer.use != Use::Stage || rule == nullptr || rule->if_large.empty())) continue;
    const double usual = context.steady_median(timer.seconds);
    // A log with few timers leaves the rest untimed by design.
    const bool has_timers = std::ranges::count(run.timers, Use::Stage, &Timer::use) >= 3 &&
                            std::ranges::none_of(run.timers, [](const Timer& one) {
                              return one.use == Use::Beside && sum(one.seconds) > 0;
                            });
    if (!(usual >= 1 && usual >= (is_untimed ? 0.25 : rule->large_share) * context.typical()) ||
        (is_untimed && !has_timers))
      continue;
    LogFinding finding{{.kind = &kLargeStage, .cost = nanos_of(sum(timer.seconds)), .title = "large stage"}};
    finding.message = fmt::format("{} takes {} of a median step of {}, which is {}. {}",
                                  is_untimed ? "Work that has no timer" : timer.name, duration(usual),
                                  duration(context.typical()), percent(usual / context.typical()),
                                  is_untimed ? "The log does not say what it is."
                                             : "That is much for a stage that neither generates nor trains.");
    finding.advice = is_untimed
                         ? "Sample the driver with py-spy during a step, and give the recording to rlinsight."
                         : rule->if_large;
    finding.timer_index = index;
    finding.proof = among_the_stages(context, timer);
    context.add_finding(std::move(finding));
    context.suspect({index, {}, sum(timer.seconds)});
  }
}

}  // namespace rlinsight::log_view
