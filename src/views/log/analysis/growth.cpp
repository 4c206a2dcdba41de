#include "growth.h"

#include <algorithm>

namespace rlinsight::log_view {
namespace {

// What is too small to tell of: a timer must grow by this much of itself, and of the step.
constexpr double kLeastOfTimer = 0.1;
constexpr double kLeastOfStep = 0.02;
constexpr double kLeastStepGrowth = 0.05;  // of the whole step

Column logarithms(Column values, double floor) {
  for (double& value : values) value = std::log(or_zero(value) + floor);
  return values;
}

// A missing value takes the one before it.
Column filled(Column values) {
  double latest = or_zero(median(values));
  for (double& value : values) latest = value = std::isnan(value) ? latest : value;
  return values;
}

// Attention and a full cache make long sequences cost more than in proportion.
double most_elasticity(const Run& run, const Timer& timer, const Sides& sides) {
  const double length =
      std::fmax(sides.is(run.measures.response_length), sides.is(run.measures.sequence_length));
  return timer.tokens == TokenKind::Response || length > 2000 ? 1.5 : 1.15;
}

class TimerStudy {
 public:
  TimerStudy(const Context& context, const Growth& growth, std::size_t timer)
      : run_(context.run),
        growth_(growth),
        timer_(run_.timers[timer]),
        typical_(context.typical()),
        floor_(0.002 * typical_ + 1e-9),
        // A wait is the difference of two paces, so it is the step's pace that follows the tokens.
        source_(timer_.is_wait ? run_.work : timer_.seconds) {
    seconds_ = filled(values_at(source_, growth.indexes));
    const Indexes kept = without_spikes(logarithms(seconds_, floor_));
    seconds_ = values_at(seconds_, kept);
    time_ = logarithms(seconds_, floor_);
    if (drivers_of(run_, timer_).empty()) trend_ = find_trend(time_, {});
    for (const Column* driver : drivers_of(run_, timer_)) {
      Column tokens = logarithms(values_at(filled(values_at(*driver, growth.indexes)), kept), 1);
      const Trend trend = find_trend(time_, tokens);
      if (!tokens_.empty() && trend.error >= trend_.error) continue;
      trend_ = trend;
      tokens_ = std::move(tokens);
    }
  }

  [[nodiscard]] std::optional<Rise> slower() const {
    if (!trend_.rise || trend_.rise->size < std::log1p(kLeastOfTimer)) return std::nullopt;
    const Sides sides = growth_.sides_of(*trend_.rise);

    const double growth = std::log((sides.is(source_) + floor_) / (sides.was(source_) + floor_));
    const double of_tokens = std::max(token_growth(run_, timer_, sides), 0.0) *
                             std::max(trend_.elasticity, most_elasticity(run_, timer_, sides));
    const double added = sides.is(timer_.seconds) - sides.was(timer_.seconds);
    // While another stage waits less by as much, the run loses nothing.
    const bool has_wait = std::ranges::any_of(
        run_.timers, [](const Timer& one) { return one.is_wait && one.use == Use::Stage; });
    const bool reaches_step = !has_wait || sides.is(run_.work) - sides.was(run_.work) > added / 2;
    const bool is_own = added > (sides.is(source_) - sides.was(source_)) / 2;
    const bool counts =
        growth - of_tokens > 0.7 * std::log1p(kLeastOfTimer) && added > kLeastOfStep * sides.was(run_.work);
    return counts && is_own && reaches_step ? trend_.rise : std::nullopt;
  }

  [[nodiscard]] double excess_at(const Rise& rise, std::size_t position) const {
    return std::min((seconds_[position] + floor_) * (1 - std::exp(-rise.size * rise.share_at(position))),
                    seconds_[position]);
  }

  // Those before `end`.
  [[nodiscard]] std::vector<Spell> spells(std::size_t end) const {
    if (tokens_.empty() && timer_.tokens != TokenKind::None) return {};
    // In proportion to the tokens, or less where the fit says so; never more for fewer tokens.
    const double usual_tokens = median(tokens_);
    Column levels = time_;
    for (std::size_t at = 0; at < tokens_.size(); ++at)
      levels[at] -= std::max(tokens_[at] - usual_tokens, 0.0) * std::max(trend_.elasticity, 1.0);
    const double base = std::min(quantile(Values(time_).first(end), 0.25), median(levels));
    const double limit = base + std::max(std::log(1.25), 5 * step_to_step_noise(levels));
    std::vector<Spell> found;
    Spell open;
    for (std::size_t at = 0; at < end; ++at) {
      if (levels[at] > limit) {
        if (open.excess == 0) open.first = at;
        open.last = at;
        open.excess += seconds_[at] * (1 - std::exp(base - levels[at]));
      } else if (open.excess > 0 && at >= open.last + 3) {
        if (stands_out(open)) found.push_back(open);
        open = {};
      }
    }
    open.is_over = false;
    if (end == seconds_.size() && open.last + 1 == end && stands_out(open)) found.push_back(open);
    return found;
  }

 private:
  // Against the steps just before it, and those just after it.
  [[nodiscard]] bool stands_out(const Spell& spell) const {
    const std::size_t length = spell.last - spell.first + 1;
    // What starts with the run is no change.
    if (spell.first < kFewestSteps || length < kFewestSteps ||
        spell.excess < kLeastStepGrowth * typical_ * static_cast<double>(length))
      return false;
    const std::span steps(growth_.indexes);
    const auto is_slower_than = [&](std::span<const std::uint32_t> others) {
      const std::span own = steps.subspan(spell.first, length);
      const Sides sides{{others.begin(), others.end()}, {own.begin(), own.end()}};
      return sides.growth(source_) - 1.5 * std::max(token_growth(run_, timer_, sides), 0.0) >
             std::log1p(kLeastOfTimer);
    };
    const std::span after = steps.subspan(spell.last + 1);
    return is_slower_than(steps.first(spell.first).last(std::min(spell.first, 2 * kFewestSteps))) &&
           (after.empty() || is_slower_than(after.first(std::min(after.size(), 2 * kFewestSteps))));
  }

  const Run& run_;
  const Growth& growth_;
  const Timer& timer_;
  double typical_;
  double floor_;  // keeps the noise of a timer that is nearly zero from looking like growth
  const Column& source_;
  Column seconds_;  // without spikes
  Column time_;     // their logarithms
  Column tokens_;   // likewise, of the driver that fits best
  Trend trend_;
};

void fit_tokens(Context& context, std::size_t index, std::span<const std::uint32_t> steps) {
  const Timer& timer = context.run.timers[index];
  if (timer.tokens == TokenKind::None || timer.use != Use::Stage || context.run.tokens_of(timer).empty())
    return;
  const Column seconds = values_at(timer.seconds, steps);
  const Indexes kept = without_spikes(logarithms(filled(seconds), 1e-3));
  const auto line =
      fit_line(values_at(values_at(context.run.tokens_of(timer), steps), kept), values_at(seconds, kept));
  if (line) context.out.fits.push_back({index, line->intercept, line->slope, line->explained});
}

}  // namespace

Sides Growth::sides_of(const Rise& rise, bool of_step) const {
  const std::size_t width = std::max<std::size_t>(indexes.size() / 8, 10);
  std::size_t first = rise.first - std::min(rise.first, width);
  const std::size_t last = std::min(rise.goes_on ? indexes.size() : rise.last, indexes.size() - kFewestSteps);
  std::size_t end = of_step ? indexes.size() : std::min(last + width, indexes.size());
  for (const TimerGrowth& other : timers) {
    if (!of_step || !other.slower) continue;
    if (other.slower->first >= last + 3) end = std::min(end, other.slower->first);
    if (other.slower->last + 3 <= rise.first) first = std::max(first, other.slower->last);
  }
  const auto steps = [&](std::size_t from, std::size_t to) {
    return Indexes(indexes.data() + from, indexes.data() + to);
  };
  return {steps(first, rise.first), steps(last, end), (first + rise.first) / 2, (last + end) / 2};
}

double token_growth(const Run& run, const Timer& timer, const Sides& sides) {
  double most = -HUGE_VAL;
  for (const Column* driver : drivers_of(run, timer)) most = std::max(most, sides.growth(*driver));
  return std::isfinite(most) ? most : 0;
}

Growth measure_growth(Context& context) {
  const Run& run = context.run;
  Growth growth{context.steady};
  const bool can_tell = growth.indexes.size() >= 2 * kFewestSteps && context.typical() > 0;
  Column rest = values_at(run.work, growth.indexes);
  for (std::size_t index = 0; index < run.timers.size(); ++index) {
    const Timer& timer = run.timers[index];
    if (!is_work(timer.use) || !(quantile(timer.seconds, 0.98) >= kLeastOfStep * context.typical() / 2))
      continue;
    std::size_t end = growth.indexes.size();
    if (can_tell) {
      const TimerStudy study(context, growth, index);
      TimerGrowth& own = growth.timers.emplace_back(TimerGrowth{index, study.slower()});
      end = own.slower ? own.slower->first : end;
      for (std::size_t at = end; at < rest.size(); ++at) {
        const double excess = study.excess_at(*own.slower, at);
        own.cost += excess;
        rest[at] -= excess;
      }
      own.spells = study.spells(end);
    }
    fit_tokens(context, index, std::span(growth.indexes).first(end));
  }
  if (!can_tell) return growth;

  for (double& seconds : rest) seconds = std::max(seconds, 0.0);
  rest = values_at(rest, without_spikes(logarithms(rest, 1e-3)));
  const auto take_if_large = [&](const std::optional<Rise>& rise, double least) {
    if (!rise) return false;
    const std::size_t width = growth.sides_of(*rise).before.size();
    const double was = median(Values(rest).subspan(rise->first - width, width));
    if (median(Values(rest).subspan(std::min(rise->last, rest.size() - kFewestSteps))) < was * (1 + least))
      return false;
    growth.of_rest = rise;
    growth.cost_of_rest = std::max(
        sum(Values(rest).subspan(rise->first)) - was * static_cast<double>(rest.size() - rise->first), 0.0);
    return true;
  };
  if (take_if_large(find_trend(logarithms(rest, 1e-3), {}).rise, kLeastStepGrowth)) return growth;
  // Slow spells can hide a rise in the time that is plain in the tokens.
  for (const Column* driver : drivers_of(run, Timer{})) {
    const Column tokens = logarithms(filled(values_at(*driver, growth.indexes)), 1);
    take_if_large(find_trend(values_at(tokens, without_spikes(tokens)), {}).rise, 4 * kLeastStepGrowth);
  }
  return growth;
}

}  // namespace rlinsight::log_view
