#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/report/finding.h"
#include "rlinsight/report/lead.h"
#include "run.h"

// All that the view has worked out. Its outputs draw this, and decide nothing.
namespace rlinsight::log_view {

// A line of "Where did the hours go?". The lines of a run add up to its whole time.
struct Share {
  std::string name;  // a timer's, or "warm-up", "restarts" or "between steps"
  std::optional<std::size_t> timer;
  double seconds = 0;
};

// Something to point at in the chart of the steps.
struct Mark {
  enum class Kind : std::uint8_t { WarmUp, Slowdown, SlowSpell, SlowStep, Restart, Crash };
  Kind kind = Kind::WarmUp;
  std::size_t first = 0;  // indexes into Run::steps; a slowdown's are those of its rise
  std::size_t last = 0;
  std::optional<std::size_t> timer;
  std::string label;  // a few words: "longer responses", "old_log_prob slower"
};

// A timer's time against its tokens: seconds = fixed + per_token x tokens, over the steps after warm-up and
// before it became slower per token.
struct TokenFit {
  std::size_t timer = 0;
  double fixed = 0;
  double per_token = 0;
  double explained = 0;  // R squared
};

// A stage's mean over the steps, without warm-up.
struct StageMean {
  std::string stage;
  double per_step = 0;
  std::optional<double> per_token;
  double error = 0;  // the standard error of `per_step`
};

inline std::optional<double> per_step(const std::optional<StageMean>& mean) {
  return mean ? std::optional(mean->per_step) : std::nullopt;
}
inline std::optional<double> per_token(const std::optional<StageMean>& mean) {
  return mean ? mean->per_token : std::nullopt;
}

struct Answer {
  std::string
      topic;  // "hours", "speed", "trend", "slow_steps", "rollout", "waiting", "memory", "end" or "next"
  std::string question;
  std::string message;
  std::optional<double> cost;
};

struct LogFinding : Finding {
  std::optional<std::size_t> mark;         // its evidence, in RunAnalysis::marks
  std::optional<std::size_t> timer_index;  // likewise in Run::timers
  std::string metric;                      // or the name of a curve
  BarChart proof;                          // it has no bars where none could show it, as for a crash
};

struct StageChange {
  std::string stage;
  std::optional<StageMean> baseline;  // none if only the other side has the stage
  std::optional<StageMean> current;
  bool regressed = false;
};

struct Comparison {
  std::string name;  // of the baseline's run
  StageChange step;  // the whole work of a step
  std::vector<StageChange> stages;
  std::optional<double> baseline_tokens;  // per step
  bool step_counts = false;               // for the gate, which otherwise judges only the stages
  bool per_token = false;                 // the measure that it is judged by
  bool has_whole_steps = true;            // neither log is the export of one stage alone
};

struct RunAnalysis {
  Run run;
  std::vector<bool> is_warm_up;  // for each step
  std::vector<Share> shares;     // the largest first
  double whole = 0;
  std::optional<double> typical_step;  // the median work after warm-up
  std::optional<StageMean> step;       // its mean
  std::vector<StageMean> stages;
  std::optional<double> tokens_per_step;
  std::optional<std::int64_t> devices;
  std::optional<double> throughput;  // tokens per second of work and device
  std::optional<double> mfu;
  std::vector<TokenFit> fits;  // of the stages whose tokens vary
  std::vector<Mark> marks;
  std::vector<LogFinding> findings;  // costliest first; the report has the same
  bool has_hints = false;            // an answer points at something that is no finding
  std::vector<Unjudged> unjudged;
  std::vector<Answer> answers;         // in the order in which to read them
  std::vector<std::string> overrides;  // verl's, which profile the step and role in question
  std::optional<Comparison> comparison;

  [[nodiscard]] bool only_warms_up() const { return std::ranges::count(is_warm_up, false) == 0; }
};

struct Result {
  std::string title;  // the name of the input
  bool synthetic = false;
  std::vector<RunAnalysis> runs;  // by name; never empty
};

}  // namespace rlinsight::log_view
