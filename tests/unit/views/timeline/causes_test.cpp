// The diagnosis against the simulator's truth. RLINSIGHT_SEED=N runs one seed, and prints its findings.
// RLINSIGHT_FIRST_SEED=N draws other jobs than usual.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <set>

#include "random_trials.h"
#include "simulated_trace.h"
#include "support/sanitized.h"
#include "views/timeline/findings.h"

namespace rlinsight::testing {
namespace {

using Mistakes = std::vector<std::string>;

struct Outcome {
  Trial trial;
  std::vector<sim::Capture> captures;
  TimelineResult result;
};

Outcome outcome_of(Trial trial) {
  Outcome outcome{std::move(trial)};
  const auto& [job, conditions, is_clear] = outcome.trial;
  outcome.captures = sim::record(job, sim::simulate(job), conditions);
  outcome.result = diagnose_captures(job, conditions, outcome.captures);
  return outcome;
}

std::vector<std::int64_t> ranks_named_by(const Finding& finding) {
  std::set<std::int64_t> ranks(finding.ranks.begin(), finding.ranks.end());
  if (finding.rank) ranks.insert(*finding.rank);
  return {ranks.begin(), ranks.end()};
}

std::string finding_text(const Finding& finding) {
  return fmt::format("{} [{}] {}: {}", finding.kind->name, fmt::join(ranks_named_by(finding), " "),
                     finding.cause, finding.message);
}

bool lays_blame(const Finding& finding) {
  using namespace finding_kinds;
  return finding.kind == &kStraggler || finding.kind == &kImbalance || finding.kind == &kUnevenPipeline ||
         finding.kind == &kSlowLink;
}

// No cause is right too where the captures cannot tell.
bool is_right_cause(const std::string& cause, sim::FaultKind kind, const sim::Conditions& conditions) {
  using enum sim::FaultKind;
  if (kind == HostStall || kind == GarbageCollection)
    return cause == "host" || (cause.empty() && !conditions.host);
  if (cause.empty()) return !conditions.host || !conditions.shapes;
  return cause == (kind == SlowDevice ? "slow_device" : "more_work");
}

// Of several ranks that share a fault, a finding may name only some. A slow group is named whole, except
// that each pair of neighbours in a pipeline can count as a link.
bool is_about(const Finding& finding, const sim::Fault& fault, const Trial& trial) {
  const std::vector<std::int64_t> named = ranks_named_by(finding);
  const std::vector<int> planted = sim::ranks_with(fault, trial.job.layout);
  const bool names_planted = !named.empty() && std::ranges::includes(planted, named);
  switch (fault.kind) {
    case sim::FaultKind::Uneven:
      return finding.kind == &finding_kinds::kImbalance;
    case sim::FaultKind::HeavyStage:
      return finding.kind == &finding_kinds::kUnevenPipeline && names_planted;
    case sim::FaultKind::SlowLink:
      return finding.kind == &finding_kinds::kSlowLink && names_planted &&
             named.size() >= (fault.role == sim::Role::Pipeline ? 2 : planted.size());
    default:
      return finding.kind == &finding_kinds::kStraggler && names_planted &&
             (is_right_cause(finding.cause, fault.kind, trial.conditions) ||
              (finding.cause.empty() && !trial.conditions.profiles(fault.rank)));
  }
}

Mistakes false_alarms(const Outcome& outcome) {
  const Trial& trial = outcome.trial;
  Mistakes mistakes;
  for (const Finding& finding : outcome.result.diagnosis.findings) {
    const auto explains = [&](const sim::Fault& fault) { return is_about(finding, fault, trial); };
    const bool is_false_skew =
        finding.kind == &finding_kinds::kClockSkew && trial.conditions.clock_spread < 2 * kMillisecond;
    if (is_false_skew || (lays_blame(finding) && std::ranges::none_of(trial.job.faults, explains)))
      mistakes.push_back("false " + finding_text(finding));
  }
  return mistakes;
}

Mistakes wrong_verdicts(const Outcome& outcome) {
  const Trial& trial = outcome.trial;
  Mistakes mistakes = false_alarms(outcome);
  for (std::size_t i = 0; i < trial.job.faults.size(); ++i) {
    const sim::Fault& fault = trial.job.faults[i];
    const auto finds = [&](const Finding& finding) { return is_about(finding, fault, trial); };
    if (trial.is_clear[i] && std::ranges::none_of(outcome.result.diagnosis.findings, finds))
      mistakes.push_back(fmt::format("missed {}", fault_name(fault.kind)));
  }
  return mistakes;
}

// The simulator's number of each collective, in the order of the capture's table.
std::vector<std::int32_t> true_calls_of(const sim::Capture& capture) {
  std::map<Interval, std::int32_t> by_time;
  for (const sim::Action& action : capture.actions) {
    if (action.call != sim::kNone) by_time.emplace(action.device, action.call);
  }
  std::vector<std::int32_t> calls;
  calls.reserve(by_time.size());
  for (const auto& [time, call] : by_time) calls.push_back(call);
  return calls;
}

// Kernels of calls that two or more captures show.
struct PairingScore {
  std::uint64_t kernels = 0;
  std::uint64_t matched = 0;
  std::uint64_t mispaired = 0;  // with a kernel of another call

  void add(const Outcome& outcome) {
    const Communication& found = outcome.result.diagnosis.communication;
    std::vector<std::int32_t> truth(found.matched.size(), sim::kNone);
    std::map<std::int32_t, std::uint64_t> seen;
    for (std::size_t capture = 0; capture < found.call_of.size(); ++capture) {
      const std::vector<std::int32_t> calls = true_calls_of(outcome.captures.at(capture));
      for (const std::int32_t call : calls) ++seen[call];
      for (std::size_t i = 0; i < found.call_of[capture].size(); ++i) {
        if (found.call_of[capture][i] == Communication::kUnmatched) continue;
        std::int32_t& call = truth.at(found.call_of[capture][i]);
        if (call == sim::kNone) call = calls.at(i);
        ++(call == calls.at(i) ? matched : mispaired);
      }
    }
    for (const auto& [call, count] : seen) kernels += count > 1 ? count : 0;
  }

  void expect(std::string_view what, double least_matched, double most_mispaired) const {
    fmt::print("{}: of {} kernels, {} are matched and {} mispaired\n", what, kernels, matched, mispaired);
    EXPECT_GE(static_cast<double>(matched), least_matched * static_cast<double>(kernels));
    EXPECT_LE(static_cast<double>(mispaired), most_mispaired * static_cast<double>(kernels));
  }
};

bool names_groups(const Trial& trial) {
  return trial.conditions.arguments >= sim::Arguments::Groups &&
         (trial.job.layout.pipeline == 1 || !trial.job.fused_sends);
}

// They are exact where the calls name their groups. Where captures open a call apart, it takes their numbers.
Mistakes wrong_figures(const Outcome& outcome) {
  const auto& [job, conditions, is_clear] = outcome.trial;
  if (!names_groups(outcome.trial) ||
      (conditions.ragged_calls > 0 && conditions.arguments == sim::Arguments::Groups))
    return {};
  const sim::VisibleCalls truth = sim::visible_calls(job, outcome.captures);
  const Communication& found = outcome.result.diagnosis.communication;
  Mistakes mistakes;
  const auto compare = [&](std::string_view what, std::int64_t figure, std::int64_t expected) {
    if (figure != expected) mistakes.push_back(fmt::format("{} is {}, and not {}", what, figure, expected));
  };
  compare("the count of calls", std::ssize(found.matched), static_cast<std::int64_t>(truth.calls));
  compare("transfer", found.transfer, truth.transfer);
  std::vector<Nanos> waiting(truth.waiting.size());
  for (const WorkerWaiting& worker : found.workers)
    waiting.at(static_cast<std::size_t>(*outcome.result.timeline.workers[worker.worker].rank)) += worker.wait;
  for (std::size_t rank = 0; rank < waiting.size() && mistakes.empty(); ++rank)
    compare(fmt::format("the waiting of rank {}", rank), waiting[rank], truth.waiting[rank]);
  return mistakes;
}

// Counts the trials that a check fails, in all and by fault and trait.
class Scoreboard {
 public:
  void add(unsigned seed, const Trial& trial, const Mistakes& mistakes) {
    constexpr unsigned kMostListed = 40;
    std::vector<std::string> rows = traits_of(trial);
    for (const sim::Fault& fault : trial.job.faults)
      rows.push_back(fmt::format("fault: {}", fault_name(fault.kind)));
    for (const std::string& row : rows) rows_[row].add(mistakes);
    all_.add(mistakes);
    if (mistakes.empty() || all_.failed > kMostListed) return;
    listed_ += fmt::format("seed {}: {}\n    {}\n", seed, describe(trial), fmt::join(mistakes, "\n    "));
  }

  void expect_at_most(std::string_view what, unsigned percent) const {
    std::string text = fmt::format("{}: {} of {} trials failed\n{}", what, all_.failed, all_.trials, listed_);
    for (const auto& [name, row] : rows_)
      text += fmt::format("{:>28} {:4} of {}\n", name, row.failed, row.trials);
    fmt::print("{}: {} of {} trials are right\n", what, all_.trials - all_.failed, all_.trials);
    EXPECT_LE(all_.failed, (all_.trials * percent + 99) / 100) << text;
  }

 private:
  struct Score {
    unsigned trials = 0;
    unsigned failed = 0;

    void add(const Mistakes& mistakes) {
      ++trials;
      failed += mistakes.empty() ? 0 : 1;
    }
  };

  Score all_;
  std::map<std::string, Score> rows_;
  std::string listed_;
};

void check_trials(unsigned count, const std::function<Trial(unsigned)>& draw,
                  Mistakes (*judge)(const Outcome&), unsigned percent_wrong) {
  const char* const only = std::getenv("RLINSIGHT_SEED");
  const char* const from = only != nullptr ? only : std::getenv("RLINSIGHT_FIRST_SEED");
  const unsigned first = from == nullptr ? 0 : static_cast<unsigned>(std::stoul(from));
  Scoreboard verdicts;
  PairingScore by_group;
  PairingScore by_ends;
  Scoreboard figures;
  for (unsigned seed = first; seed < first + (only == nullptr ? count : 1); ++seed) {
    const Outcome outcome = outcome_of(draw(seed));
    verdicts.add(seed, outcome.trial, judge(outcome));
    (names_groups(outcome.trial) ? by_group : by_ends).add(outcome);
    figures.add(seed, outcome.trial, wrong_figures(outcome));
    if (only == nullptr) continue;
    fmt::print("{}\n", describe(outcome.trial));
    for (const Finding& finding : outcome.result.diagnosis.findings)
      fmt::print("  {}\n", finding_text(finding));
  }
  verdicts.expect_at_most("findings", only == nullptr ? percent_wrong : 0);
  by_group.expect("with groups", 0.995, 0.0001);
  by_ends.expect("without", 0.99, 0.01);
  figures.expect_at_most("figures of communication", 0);
}

}  // namespace

TEST(Causes, HealthyRunsBlameNobody) { check_trials(rounds(1000, 8), healthy_trial, false_alarms, 0); }

TEST(Causes, AClearFaultGetsItsRankAndCause) {
  check_trials(rounds(400, 8), [](unsigned seed) { return faulty_trial(seed, 1); }, wrong_verdicts, 1);
}

// Among a few ranks, two faults can slow the median rank too, and then hide each other.
TEST(Causes, TwoFaultsAreToldApart) {
  check_trials(rounds(200, 4), [](unsigned seed) { return faulty_trial(seed, 2); }, wrong_verdicts, 5);
}

TEST(Causes, AFaultOnAnUnprofiledRankBlamesNobodyElse) {
  check_trials(rounds(100, 4), unseen_fault_trial, false_alarms, 0);
}

}  // namespace rlinsight::testing
