#include "nesting.h"

#include <algorithm>
#include <tuple>

#include "../analysis/statistics.h"

namespace rlinsight::log_view {
namespace {

// For rounding, and for timers that other processes' clocks took.
double slack_of(double seconds) { return 0.01 * seconds + 0.005; }

double sum_of(const Timer& timer) { return sum(timer.seconds); }

class Nester {
 public:
  Nester(Run& run, const Framework& framework) : run_(run), framework_(framework) {}

  std::vector<std::string> nest() {
    Timer* total = named(framework_.total);
    if (total == nullptr) total = unlisted_total();
    std::vector<Timer*> top;
    for (Timer& timer : run_.timers) {
      if (&timer == total) continue;
      timer.parent = logged_parent(timer);
      if (!timer.parent.empty() && is_in_bar(timer.use) && !is_work(timer.use)) timer.use = Use::Nested;
      if (timer.parent.empty() && (timer.use == Use::Stage || timer.use == Use::Total)) top.push_back(&timer);
    }
    if (total != nullptr) {
      total->use = Use::Total;
      set_aside(overflowing(top, *total), top);
    } else {
      // Nothing can show that such a timer lies beside the others, and not inside one.
      set_aside(filtered(top,
                         [&](const Timer* one) {
                           return !is_listed(*one) && one->name.find('/') != std::string::npos;
                         }),
                top);
    }
    for (Timer* timer : top) open(*timer);
    for (Timer& timer : run_.timers) {
      if (timer.use == Use::Stage && !timer.parent.empty() && !is_opened(timer.parent))
        timer.use = Use::Nested;
    }
    add_up(total);
    return beside_;
  }

 private:
  using Timers = std::vector<Timer*>;

  template <typename Test>
  static Timers filtered(const Timers& timers, Test test) {
    Timers kept;
    std::ranges::copy_if(timers, std::back_inserter(kept), test);
    return kept;
  }

  Timer* named(std::string_view name) {
    const auto found = std::ranges::find(run_.timers, name, &Timer::name);
    return found == run_.timers.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_listed(const Timer& timer) const { return framework_.rule_of(timer.name) != nullptr; }
  [[nodiscard]] bool is_opened(const std::string& name) const {
    return std::ranges::count(opened_, name) > 0;
  }

  // The nearest timer around it that this log has.
  std::string logged_parent(const Timer& timer) {
    for (const TimerRule* rule = framework_.rule_of(timer.name); rule != nullptr;
         rule = framework_.rule_of(rule->inside)) {
      if (named(rule->inside) != nullptr) return rule->inside == framework_.total ? "" : rule->inside;
    }
    const std::string outer = timer.name.substr(0, timer.name.rfind('/'));
    return !is_listed(timer) && outer != timer.name && outer != framework_.total && named(outer) != nullptr
               ? outer
               : "";
  }

  // A fork may have another name for the whole step. Then the stages that the table knows add up to most of
  // it.
  Timer* unlisted_total() {
    double stages = 0;
    for (const Timer& timer : run_.timers)
      stages +=
          is_listed(timer) && timer.use == Use::Stage && logged_parent(timer).empty() ? sum_of(timer) : 0;
    const auto found = std::ranges::find_if(run_.timers, [&](const Timer& timer) {
      const bool is_named_so =
          timer.name.find("step") != std::string::npos || timer.name.find("total") != std::string::npos;
      return !is_listed(timer) && is_named_so && stages > 0 && sum_of(timer) >= 0.99 * stages &&
             sum_of(timer) <= 1.5 * stages;
    });
    return found == run_.timers.end() ? nullptr : &*found;
  }

  // In nearly all steps.
  [[nodiscard]] bool fit(const Timers& parts, const Timer& whole) const {
    std::size_t steps = 0;
    std::size_t misfits = 0;
    for (std::size_t index = 0; index < run_.steps.size(); index += 1 + run_.steps.size() / 2048) {
      const double room = whole.seconds[index];
      double used = 0;
      for (const Timer* part : parts) used += or_zero(part->seconds[index]);
      steps += std::isnan(room) ? 0 : 1;
      misfits += used > room + slack_of(room) ? 1 : 0;
    }
    return 10 * misfits <= steps;
  }

  // Those to leave out so that the others fit. Listed timers come first, and of them the rollout goes first,
  // which is what asynchronous runs overlap.
  [[nodiscard]] Timers overflowing(Timers parts, const Timer& whole) const {
    if (fit(parts, whole)) return {};
    std::ranges::stable_sort(parts, {}, [&](const Timer* one) {
      return std::tuple(!is_listed(*one), one->tokens == TokenKind::Response && !one->is_wait, -sum_of(*one));
    });
    Timers kept;
    Timers left_out;
    for (Timer* part : parts) {
      kept.push_back(part);
      if (fit(kept, whole)) continue;
      kept.pop_back();
      left_out.push_back(part);
    }
    return left_out;
  }

  void set_aside(const Timers& timers, Timers& from) {
    for (Timer* timer : timers) {
      timer->use = Use::Beside;
      beside_.push_back(timer->name);
      std::erase(from, timer);
    }
  }

  // A group gives way to its timers, unless they are missing or overlap it.
  void open(Timer& group) {  // NOLINT(misc-no-recursion): the table has no cycle
    if (group.use != Use::Total) return;
    Timers inner;
    for (Timer& timer : run_.timers) {
      if (timer.parent == group.name && timer.use != Use::Beside && timer.use != Use::Nested)
        inner.push_back(&timer);
    }
    const Timers overlapping = overflowing(inner, group);
    const bool lacks_main_part = group.is_wait && std::ranges::none_of(inner, [&](const Timer* one) {
                                   return one->stage == group.stage;
                                 });
    if (inner.empty() || lacks_main_part ||
        std::ranges::any_of(overlapping, [](const Timer* one) { return one->tokens != TokenKind::None; })) {
      for (Timer* timer : inner) timer->use = timer->stage == group.stage ? Use::Beside : Use::Nested;
      group.use = Use::Stage;
      return;
    }
    set_aside(overlapping, inner);
    opened_.push_back(group.name);
    for (Timer* timer : inner) open(*timer);
  }

  // How unlikely it is that just these chores lie in the rest. What they leave must not be negative, and
  // should be
  // steady and small.
  [[nodiscard]] static double misfit_of(const Timers& inside, Column rest) {
    for (const Timer* chore : inside) {
      for (std::size_t index = 0; index < rest.size(); ++index) rest[index] -= or_zero(chore->seconds[index]);
    }
    const double usual = median(rest);
    for (double& seconds : rest) seconds = std::abs(seconds - usual) + (seconds < 0 ? -10 : 0.1) * seconds;
    return sum(rest);
  }

  [[nodiscard]] Timers chores_inside(const Column& rest) {
    constexpr std::size_t kMostChores = 5;
    Timers chores;
    for (Timer& timer : run_.timers) {
      if (is_validation_or_checkpoint(timer.use) && chores.size() < kMostChores) chores.push_back(&timer);
    }
    Timers best;
    double least = HUGE_VAL;
    for (unsigned choice = 0; choice < 1U << chores.size(); ++choice) {
      Timers inside;
      for (std::size_t index = 0; index < chores.size(); ++index) {
        if ((choice >> index & 1U) != 0) inside.push_back(chores[index]);
      }
      if (const double misfit = misfit_of(inside, rest); misfit < least)
        std::tie(least, best) = std::pair(misfit, inside);
    }
    return best;
  }

  void add_up(const Timer* total) {
    run_.work.assign(run_.steps.size(), 0);
    for (const Timer& timer : run_.timers) {
      for (std::size_t index = 0; timer.use == Use::Stage && index < run_.work.size(); ++index)
        run_.work[index] += or_zero(timer.seconds[index]);
    }
    if (total == nullptr) return;
    Column rest = total->seconds;
    for (std::size_t index = 0; index < rest.size(); ++index) rest[index] -= run_.work[index];
    for (Timer* chore : chores_inside(rest)) {
      chore->parent = total->name;
      for (std::size_t index = 0; index < rest.size(); ++index) rest[index] -= or_zero(chore->seconds[index]);
    }
    for (std::size_t index = 0; index < rest.size(); ++index) {
      if (rest[index] < 0) rest[index] = 0;
      run_.work[index] += or_zero(rest[index]);
    }
    run_.timers.push_back(
        {"untimed", "untimed", Use::Untimed, total->name, TokenKind::All, false, 0, std::move(rest)});
  }

  Run& run_;
  const Framework& framework_;
  std::vector<std::string> opened_;
  std::vector<std::string> beside_;
};

}  // namespace

std::vector<std::string> nest_timers(Run& run, const Framework& framework) {
  return Nester(run, framework).nest();
}

}  // namespace rlinsight::log_view
