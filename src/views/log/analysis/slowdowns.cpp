// Is it slowing down, from which step, and why?
#include <fmt/format.h>

#include <algorithm>

#include "../findings.h"
#include "growth.h"
#include "proofs.h"
#include "rlinsight/base/text.h"
#include "words.h"

namespace rlinsight::log_view {
namespace {

constexpr double kSameTokens = 0.03;

class SlowdownTeller {
 public:
  explicit SlowdownTeller(Context& context)
      : context_(context), run_(context.run), growth_(measure_growth(context)) {}

  void tell() {
    if (growth_.indexes.size() < 2 * kFewestSteps) {
      context_.out.unjudged.push_back(
          {&kSlowdown, std::nullopt,
           fmt::format("{} has fewer than {} steps after its warm-up", run_.name, 2 * kFewestSteps)});
      return context_.answer(
          "trend", kQuestion,
          fmt::format("There are too few steps to tell: fewer than {} after the warm-up.", 2 * kFewestSteps));
    }
    std::vector<const TimerGrowth*> slower;
    for (const TimerGrowth& one : growth_.timers) {
      if (one.slower) slower.push_back(&one);
    }
    std::ranges::stable_sort(slower, std::greater(), &TimerGrowth::cost);
    while (!slower.empty()) tell_slower(take_group(slower));
    if (growth_.of_rest) tell_rest(*growth_.of_rest);
    const std::string verdict =
        verdicts_.empty() ? recent_text().value_or(steady_text()) : "Yes: " + listed(verdicts_) + ".";
    context_.answer("trend", kQuestion, verdict + spells_text(),
                    cost_ > 0 ? std::optional(cost_) : std::nullopt);
  }

 private:
  static constexpr const char* kQuestion = "Is it slowing down?";

  [[nodiscard]] std::int64_t step_at(std::size_t position) const {
    return run_.steps[growth_.indexes[position]];
  }

  [[nodiscard]] std::string when(const Rise& rise) const {
    if (rise.last <= rise.first + 1) return fmt::format("at step {}", step_at(rise.first));
    if (rise.goes_on) return fmt::format("between about step {} and the last", step_at(rise.first));
    return fmt::format("between steps {} and {}", step_at(rise.first), step_at(rise.last));
  }

  // The costliest, and those that rose with it.
  std::vector<const TimerGrowth*> take_group(std::vector<const TimerGrowth*>& slower) const {
    const Rise lead = *slower.front()->slower;
    const auto others = std::ranges::stable_partition(slower, [&](const TimerGrowth* one) {
      const std::size_t doubt =
          2 + std::max(lead.last - lead.first, one->slower->last - one->slower->first) / 2;
      return one->slower->first <= lead.first + doubt && lead.first <= one->slower->first + doubt;
    });
    std::vector<const TimerGrowth*> group(slower.begin(), others.begin());
    slower.erase(slower.begin(), others.begin());
    return group;
  }

  [[nodiscard]] std::string changes_text(const std::vector<TimerChange>& changes) const {
    std::vector<std::string> texts;
    texts.reserve(changes.size());
    for (const auto& [timer, was, is] : changes)
      texts.push_back(fmt::format("{} from {} to {}", subject(run_, *timer), duration(was), duration(is)));
    return listed(texts);
  }

  [[nodiscard]] std::string tokens_text(const Timer& timer, const Sides& sides) const {
    if (timer.tokens == TokenKind::None) return "Its time does not depend on tokens.";
    const std::vector<const Column*> drivers = drivers_of(run_, timer);
    if (drivers.empty()) return "The log has no token counts, so longer responses may be the cause.";
    const double change = std::expm1(sides.growth(*drivers.front()));
    if (std::abs(change) < kSameTokens) return "The tokens stayed the same.";
    return fmt::format("Tokens {} by {}, which does not explain it.", change > 0 ? "grew" : "fell",
                       percent(std::abs(change)));
  }

  [[nodiscard]] bool tools_explain(const Timer& timer, const Sides& sides) const {
    const Column& tools = run_.measures.slowest_tools;
    return timer.stage == kRolloutStage &&
           sides.is(tools) - sides.was(tools) > (sides.is(timer.seconds) - sides.was(timer.seconds)) / 2;
  }

  [[nodiscard]] std::string restart_text(const Rise& rise) const {
    const bool follows_restart =
        rise.last <= rise.first + 1 && std::ranges::any_of(run_.restarts, [&](const Restart& one) {
          return growth_.indexes[rise.first - 2] < one.index && one.index <= growth_.indexes[rise.first + 1];
        });
    return follows_restart ? " It began with a restart, so the nodes or the settings may differ." : "";
  }

  void add(const Rise& rise, std::size_t timer, double cost, LogFinding finding, std::string label) {
    const Sides sides = growth_.sides_of(rise);
    finding.kind = &kSlowdown;
    finding.cost = nanos_of(cost);
    finding.step = step_at(rise.first);
    finding.timer_index = timer;
    finding.mark = context_.add_mark({Mark::Kind::Slowdown, growth_.indexes[rise.first],
                                      growth_.indexes[rise.last], timer, std::move(label)});
    if (finding.cause != "more_tokens")
      context_.suspect({timer,
                        {run_.steps[sides.before[sides.before.size() / 2]],
                         run_.steps[sides.after[sides.after.size() / 2]]},
                        cost});
    context_.add_finding(std::move(finding));
    cost_ += cost;
  }

  void tell_slower(const std::vector<const TimerGrowth*>& group) {
    const Rise& rise = *group.front()->slower;
    const Timer& lead = run_.timers[group.front()->timer];
    const Sides sides = growth_.sides_of(rise);
    std::vector<TimerChange> changes;
    std::vector<std::string> names;
    double cost = 0;
    for (const TimerGrowth* one : group) {
      const Timer& timer = run_.timers[one->timer];
      changes.push_back({&timer, sides.was(timer.seconds), sides.is(timer.seconds)});
      names.push_back(subject(run_, timer));
      cost += one->cost;
    }
    LogFinding finding;
    finding.proof = before_and_after(changes, when(rise));
    finding.cause = lead.tokens == TokenKind::None || !drivers_of(run_, lead).empty() ? "slower" : "";
    finding.message = fmt::format("Steps became slower {}: {}. {}{}", when(rise), changes_text(changes),
                                  tokens_text(lead, sides), restart_text(rise));
    finding.advice = group.size() > 1
                         ? "Several stages slowed at once, so check the nodes first: clocks, other jobs, the "
                           "network and host memory."
                         : "Profile one step before it and one after, and compare them with baseline.path.";
    if (tools_explain(lead, sides)) {
      finding.message += fmt::format(" The slowest request's tool calls grew from {} to {}.",
                                     duration(sides.was(run_.measures.slowest_tools)),
                                     duration(sides.is(run_.measures.slowest_tools)));
      finding.advice = "Check the load and the limits of the tool servers.";
    }
    verdicts_.push_back(fmt::format("{} became slower {}", listed(names), when(rise)));
    add(rise, group.front()->timer, cost, std::move(finding), lead.name + " slower");
  }

  // "responses grew from 227 to 623 tokens", for what grew most tellingly.
  [[nodiscard]] std::pair<std::string, std::string> more_tokens_text(const Sides& sides) const {
    const Measures& logged = run_.measures;
    const auto grew = [&](const Column& column) { return sides.growth(column) > kSameTokens; };
    const auto from_to = [&](const Column& column) {
      return fmt::format("grew from {} to {}", amount(sides.was(column)), amount(sides.is(column)));
    };
    const auto added = [&](const Column& column) { return or_zero(sides.is(column) - sides.was(column)); };
    if (grew(logged.generation_batches))
      return {"the batches generated for a step " + from_to(logged.generation_batches), "more batches"};
    if (grew(logged.response_length) && added(logged.response_length) >= added(logged.prompt_length))
      return {"responses " + from_to(logged.response_length) + " tokens", "longer responses"};
    if (grew(logged.prompt_length))
      return {"prompts " + from_to(logged.prompt_length) + " tokens", "longer prompts"};
    if (grew(logged.tokens)) return {"the tokens of a step " + from_to(logged.tokens), "more tokens"};
    if (grew(logged.sequence_length))
      return {"sequences " + from_to(logged.sequence_length) + " tokens", "longer sequences"};
    if (grew(logged.longest_response))
      return {"the longest response " + from_to(logged.longest_response) + " tokens", "longer tail"};
    return {"the generated tokens " + from_to(logged.response_tokens), "more tokens"};
  }

  static std::string more_work_advice(std::string_view label) {
    if (label == "longer responses" || label == "longer tail")
      return "Read some long responses. If the length is not wanted, add a length penalty or lower the "
             "limit.";
    return "Check that the added work is wanted, since no stage is at fault.";
  }

  void tell_rest(const Rise& rise) {
    const Sides sides = growth_.sides_of(rise, true);
    const auto own_growth = [&](const TimerGrowth& one) {
      return one.slower ? one.slower->size *
                              (one.slower->share_at(sides.after_at) - one.slower->share_at(sides.before_at))
                        : 0;
    };
    const auto added = [&](const TimerGrowth* one) {
      const Column& seconds = run_.timers[one->timer].seconds;
      return or_zero(sides.is(seconds) * std::exp(-own_growth(*one)) - sides.was(seconds));
    };
    // What another finding tells of is left out here.
    double told = 0;
    for (const TimerGrowth& one : growth_.timers)
      told += or_zero(sides.is(run_.timers[one.timer].seconds)) * (1 - std::exp(-own_growth(one)));
    std::vector<const TimerGrowth*> grown;
    for (const TimerGrowth& one : growth_.timers) {
      if (added(&one) > 0.01 * sides.was(run_.work)) grown.push_back(&one);
    }
    if (grown.empty()) return;
    std::ranges::stable_sort(grown, std::greater(), added);
    double balance = 0;  // of the time that tokens explain and the time that they do not
    std::vector<TimerChange> changes;
    for (const TimerGrowth* one : grown) {
      const Timer& timer = run_.timers[one->timer];
      const double tokens = token_growth(run_, timer, sides);
      const double own = std::log1p(added(one) / sides.was(timer.is_wait ? run_.work : timer.seconds));
      balance += tokens > kSameTokens && own < 2.5 * tokens ? added(one) : -added(one);
      if (changes.size() < 4)
        changes.push_back({&timer, sides.was(timer.seconds), sides.was(timer.seconds) + added(one)});
    }
    const Timer& lead = run_.timers[grown.front()->timer];
    const std::string steps = fmt::format(
        "{} step time grew from {} to {} {}", told > 0 ? "Apart from the slower stages, the" : "The",
        duration(sides.was(run_.work)), duration(sides.is(run_.work) - told), when(rise));
    LogFinding finding;
    finding.proof = before_and_after(changes, when(rise));
    if (told > 0) finding.proof.title += ", apart from the slower stages";
    if (balance <= 0) {
      const bool has_same_tokens =
          !drivers_of(run_, lead).empty() && token_growth(run_, lead, sides) <= kSameTokens;
      finding.cause = has_same_tokens || lead.tokens == TokenKind::None ? "slower" : "";
      finding.message = fmt::format("{}: {}. {}{}", steps, changes_text(changes), tokens_text(lead, sides),
                                    restart_text(rise));
      finding.advice = "Profile one step before it and one after, and compare them with baseline.path.";
      verdicts_.push_back("the step time grew " + when(rise));
      return add(rise, grown.front()->timer, growth_.cost_of_rest, std::move(finding), "slower steps");
    }
    const auto [cause, label] = more_tokens_text(sides);
    const double per_token = std::expm1(sides.growth(run_.work) - sides.growth(run_.measures.tokens));
    finding.cause = "more_tokens";
    finding.message =
        fmt::format("{}, because {}: {}.{}", steps, cause, changes_text(changes),
                    per_token <= kSameTokens && verdicts_.empty() && !run_.measures.tokens.empty()
                        ? " Per token, a step is no slower than before."
                        : "");
    finding.advice = more_work_advice(label);
    verdicts_.push_back(fmt::format("the step time grew {} ({})", when(rise), label));
    add(rise, grown.front()->timer, growth_.cost_of_rest, std::move(finding), label);
  }

  // The owner often looks just when it begins.
  std::optional<std::string> recent_text() {
    const Column work = values_at(run_.work, growth_.indexes);
    const std::size_t recent = std::min<std::size_t>(work.size() / 2, 4 * kFewestSteps);
    const Values earlier = Values(work).first(work.size() - recent);
    const double usual = median(earlier.last(std::min(earlier.size(), 4 * kFewestSteps)));
    const double limit = usual + std::max(0.1 * usual, 4 * step_to_step_noise(work));
    std::size_t first = work.size();
    while (first > earlier.size() && work[first - 1] > limit) --first;
    if (work.size() - first < 2) return std::nullopt;
    const Sides sides{growth_.sides_of({first, first}).before,
                      Indexes(growth_.indexes.data() + first, growth_.indexes.data() + work.size())};
    if (sides.growth(run_.work) < 0.05) return std::nullopt;
    const bool has_more_tokens =
        std::max(sides.growth(run_.measures.tokens), sides.growth(run_.measures.response_length)) >
        sides.growth(run_.work) / 2;
    context_.add_mark(
        {Mark::Kind::SlowSpell, sides.after.front(), sides.after.back(), std::nullopt, "slower of late"});
    return fmt::format(
        "Perhaps. The last {} steps take {} each, against {} before{}. It is too early to tell whether that "
        "lasts.",
        sides.after.size(), duration(sides.is(run_.work)), duration(sides.was(run_.work)),
        has_more_tokens ? ", and " + more_tokens_text(sides).first : "");
  }

  // A change that the noise could explain is not denied, but given.
  std::string steady_text() {
    const auto quarter = static_cast<std::ptrdiff_t>(std::max(growth_.indexes.size() / 4, kFewestSteps));
    const Sides sides{{growth_.indexes.begin(), growth_.indexes.begin() + quarter},
                      {growth_.indexes.end() - quarter, growth_.indexes.end()}};
    const bool ends_in_spell = std::ranges::any_of(growth_.timers, [](const TimerGrowth& one) {
      return !one.spells.empty() && !one.spells.back().is_over;
    });
    const double added = sides.is(run_.work) - sides.was(run_.work);
    const bool is_beyond_noise =
        added > 4 * step_to_step_noise(values_at(run_.work, growth_.indexes)) / std::sqrt(quarter);
    std::string_view verdict =
        added > 0.05 * sides.was(run_.work) ? "Not beyond the variation between steps" : "No";
    if (ends_in_spell || (verdict != "No" && is_beyond_noise)) {
      verdict = "Perhaps, but no lasting rise stands clear of the variation between steps";
      context_.out.has_hints = true;
    }
    return fmt::format("{}. The first {} steps take {} each, and the last {} take {}.", verdict, quarter,
                       duration(sides.was(run_.work)), quarter, duration(sides.is(run_.work)));
  }

  std::string spells_text() {
    constexpr std::size_t kMostNamed = 3;
    std::string text;
    std::string since;
    for (const TimerGrowth& one : growth_.timers) {
      std::vector<Spell> spells = one.spells;
      if (!spells.empty() && !spells.back().is_over) {
        // A finding about the whole step may cover it.
        if (verdicts_.empty())
          since += fmt::format(" Since step {}, {} is slower than its tokens explain.",
                               step_at(spells.back().first), subject(run_, run_.timers[one.timer]));
        spells.pop_back();
      }
      const std::size_t count = spells.size();
      double excess = 0;
      for (const Spell& spell : spells) excess += spell.excess;
      if (excess < 0.005 * context_.out.whole || spells.empty()) continue;
      std::ranges::stable_sort(spells, std::greater(), &Spell::excess);
      spells.resize(std::min(spells.size(), kMostNamed));
      std::ranges::stable_sort(spells, {}, &Spell::first);
      std::vector<std::string> ranges;
      for (const Spell& spell : spells) {
        ranges.push_back(fmt::format("{} to {}", step_at(spell.first), step_at(spell.last)));
        context_.add_mark({Mark::Kind::SlowSpell, growth_.indexes[spell.first], growth_.indexes[spell.last],
                           one.timer, run_.timers[one.timer].name + " slow"});
      }
      if (count > kMostNamed) ranges.emplace_back("others");
      text += fmt::format(
          " In steps {}, {} was slower than its tokens explain, and then recovered. That cost {}.",
          listed(ranges), subject(run_, run_.timers[one.timer]), duration(excess));
    }
    return since + text;
  }

  Context& context_;
  const Run& run_;
  Growth growth_;
  std::vector<std::string> verdicts_;
  double cost_ = 0;
};

}  // namespace

void find_slowdowns(Context& context) { SlowdownTeller(context).tell(); }

}  // namespace rlinsight::log_view
