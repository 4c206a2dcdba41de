#pragma once

#include "questions.h"
#include "rise.h"

// What grows over a run, in figures. slowdowns.cpp puts it into words. Positions count the steps of
// `indexes`.
namespace rlinsight::log_view {

// The steps on both sides of a rise, as indexes into Run::steps.
struct Sides {
  Indexes before;
  Indexes after;
  // Their middles, as positions.
  std::size_t before_at = 0;
  std::size_t after_at = 0;

  [[nodiscard]] double was(const Column& column) const { return median(values_at(column, before)); }
  [[nodiscard]] double is(const Column& column) const { return median(values_at(column, after)); }
  // The logarithm of their ratio; 0 where the column is not logged.
  [[nodiscard]] double growth(const Column& column) const {
    const double ratio = is(column) / was(column);
    return ratio > 0 && std::isfinite(ratio) ? std::log(ratio) : 0;
  }
};

// A stretch of steps in which a timer was slower than its tokens explain.
struct Spell {
  std::size_t first = 0;
  std::size_t last = 0;
  double excess = 0;
  bool is_over = true;  // otherwise the log ends in it
};

struct TimerGrowth {
  std::size_t timer = 0;
  std::optional<Rise> slower;  // beyond its tokens
  double cost = 0;             // of that
  std::vector<Spell> spells;
};

struct Growth {
  Indexes indexes;  // the steady steps
  std::vector<TimerGrowth> timers;
  std::optional<Rise> of_rest;  // of the step's work, once the timers' own rises are taken out
  double cost_of_rest = 0;

  // Just before the rise and just after it. For one of the whole step, they reach as far as no timer's own
  // rise comes between.
  [[nodiscard]] Sides sides_of(const Rise& rise, bool of_step = false) const;
};

// Also sets the run's token fits.
Growth measure_growth(Context& context);

// The largest growth among the columns that the timer may follow.
double token_growth(const Run& run, const Timer& timer, const Sides& sides);

}  // namespace rlinsight::log_view
