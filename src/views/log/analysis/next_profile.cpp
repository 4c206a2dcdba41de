// What next? The overrides that make verl profile the step and the role in question.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "questions.h"
#include "rlinsight/base/text.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

constexpr std::string_view kActor = "actor_rollout_ref.actor";
constexpr std::string_view kRollout = "actor_rollout_ref.rollout";

// An early step of ordinary length, so that a short run reaches it.
std::int64_t ordinary_step(const Context& context) {
  const Run& run = context.run;
  const auto is_ordinary = [&](std::uint32_t index) {
    const auto has_chore = [&](const Timer& one) {
      return is_validation_or_checkpoint(one.use) && one.seconds[index] > 0.1;
    };
    return index >= 2 && std::abs(run.work[index] - context.typical()) <= 0.1 * context.typical() &&
           std::ranges::none_of(run.timers, has_chore);
  };
  const auto found = std::ranges::find_if(context.steady, is_ordinary);
  return found == context.steady.end() ? std::max(run.steps[context.steady.front()],
                                                  std::min<std::int64_t>(run.planned_steps.value_or(2), 2))
                                       : run.steps[*found];
}

// A reference model that shares the actor's workers follows the actor's profiler. The rollout's settings
// default to the actor's.
std::vector<std::string> overrides_for(const std::string& role, const std::vector<std::int64_t>& steps) {
  std::vector<std::string> words{"global_profiler.tool=torch",
                                 fmt::format("global_profiler.steps=[{}]", fmt::join(steps, ",")),
                                 "global_profiler.save_path=outputs/profile"};
  const auto enable = [&](std::string_view one) {
    for (const std::string_view setting : {"enable", "all_ranks", "tool_config.torch.discrete"})
      words.push_back(fmt::format("{}.profiler.{}=True", one, setting));
  };
  enable(role);
  if (role == "actor_rollout_ref.ref") enable(kActor);
  if (role != kRollout && role != "critic")
    words.push_back(fmt::format("{}.profiler.enable=False", kRollout));
  for (std::string& word : words) word = shell_word(word);
  return words;
}

}  // namespace

void suggest_profile(Context& context) {
  const Run& run = context.run;
  if (run.ending.is_error() && run.ending.how != End::Killed && !context.suspicion) return;
  const auto largest = std::ranges::find_if(context.out.shares, [&](const Share& one) {
    return one.timer && run.timers[*one.timer].use == Use::Stage;
  });
  if (largest == context.out.shares.end())
    return context.answer("next", "What next?", "Give a log that also has the timers of the stages.");
  Suspicion target = context.suspicion ? *context.suspicion : Suspicion{*largest->timer};
  const Timer& timer = run.timers[target.timer];
  const bool compares = target.steps.size() > 1;
  if (target.steps.empty()) target.steps = {ordinary_step(context)};

  const TimerRule* const rule = context.framework->rule_of(timer.name);
  std::string text = fmt::format("Profile {}{} in {}.", timer.is_wait ? "the rollout" : subject(run, timer),
                                 context.suspicion || timer.is_wait ? "" : ", the largest stage,",
                                 compares ? fmt::format("step {}, where it was fast, and in step {}",
                                                        target.steps.front(), target.steps.back())
                                          : fmt::format("step {}", target.steps.front()));
  if (rule != nullptr && !rule->profile.empty()) {
    context.out.overrides = overrides_for(rule->profile, target.steps);
    text += " Add the overrides below to verl's command; on Ascend, write npu for torch.";
  } else if (run.framework == "verl" && timer.tokens != TokenKind::None) {
    text = fmt::format("Sample the driver with py-spy during a step, since no worker's profiler covers {}.",
                       subject(run, timer));
  }
  context.answer("next", "What next?", text);
}

}  // namespace rlinsight::log_view
