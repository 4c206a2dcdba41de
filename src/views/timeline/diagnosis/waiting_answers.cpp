// The answers about who holds the others up, and about the time in collectives.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "../findings.h"
#include "peers.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

std::vector<const TimelineFinding*> findings_of_kind(const Diagnosis& diagnosis, const FindingKind& kind) {
  std::vector<const TimelineFinding*> found;
  for (const TimelineFinding& one : diagnosis.findings) {
    if (one.kind == &kind) found.push_back(&one);
  }
  std::ranges::stable_sort(found, std::greater(), [](const TimelineFinding* one) { return one->cost; });
  return found;
}

// In each stage the costliest counts, since the others are late at the same time.
void name_stragglers(const Timeline& timeline, const std::vector<const TimelineFinding*>& stragglers,
                     Answer& answer) {
  std::set<std::uint32_t> culprits;
  std::set<std::string> stages;
  for (const TimelineFinding* one : stragglers) {
    culprits.insert(one->culprits.front());
    if (stages.insert(one->stage.value_or("")).second)
      answer.cost = answer.cost.value_or(0) + one->cost.value_or(0);
  }
  const std::string worst = workers_words(timeline, stragglers.front()->culprits);
  answer.message = fmt::format(
      "{}{}, at a cost of {}.",
      culprits.size() == 1 ? "Only " + worst
                           : capitalised(workers_words(timeline, {culprits.begin(), culprits.end()})) +
                                 ", most of all " + worst,
      timeline.is_plain()
          ? ""
          : ", in " + (stages.size() == 1 ? *stages.begin() : counted(stages.size(), "stage")),
      human_duration(answer.cost.value_or(0)));
  answer.evidence = stragglers.front()->evidence;
}

// Being last often is worth a word if the waiting is.
std::string most_often_last(const DiagnosisContext& context) {
  const std::vector<WorkerWaiting>& workers = context.diagnosis.communication.workers;
  Nanos waiting = 0;
  for (const WorkerWaiting& one : workers) waiting += one.exposed_wait;
  if (workers.empty() || !at_least(waiting / std::ssize(workers), 0.02, context.time_of_steps()) ||
      std::ranges::any_of(context.layout.places, [](const auto& place) { return place.has_value(); }))
    return "";
  const WorkerWaiting& most = *std::ranges::max_element(workers, {}, &WorkerWaiting::last);
  if (2 * most.last <= most.calls) return "";
  return fmt::format(" {} is last at {} of its {}.",
                     capitalised(workers_words(context.timeline, {most.worker})), with_commas(most.last),
                     counted(most.calls, "collective"));
}

// Ranks that work equally long can still arrive apart, which shows in how long they are in collectives.
std::string unequal_waiting(const DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  std::map<std::uint32_t, TimeSplit> totals;  // by worker
  for (const StagePeers& of_run : context.peers) {
    for (const auto& peers : of_run.compared) {
      for (const WorkerRun* run : peers) add_to(totals[run->worker], run->split);
    }
  }
  const auto waiting = [](const auto& entry) { return entry.second.exposed_comm; };
  const auto [least, most] = std::ranges::minmax_element(totals, {}, waiting);
  const Nanos difference = waiting(*most) - waiting(*least);
  if (difference < kSmallestCost || !at_least(difference, 0.10, most->second.duration)) return "";
  return fmt::format(" Their exposed communication differs, from {} on {} to {} on {}.",
                     human_duration(waiting(*least)), timeline.workers[least->first].label,
                     human_duration(waiting(*most)), timeline.workers[most->first].label);
}

void answer_about_culprits(DiagnosisContext& context) {
  using namespace finding_kinds;
  const Timeline& timeline = context.timeline;
  Answer answer{"ranks", "Which rank holds the others up?"};
  if (const auto stragglers = findings_of_kind(context.diagnosis, kStraggler); !stragglers.empty()) {
    name_stragglers(timeline, stragglers, answer);
    return context.diagnosis.answers.push_back(answer);
  }
  std::vector<std::string> causes;
  for (const FindingKind* kind : {&kImbalance, &kUnevenPipeline, &kSlowLink}) {
    const auto found = findings_of_kind(context.diagnosis, *kind);
    if (found.empty()) continue;
    const TimelineFinding& first = *found.front();
    causes.push_back(
        kind == &kImbalance ? "the ranks are uneven"
        : kind == &kSlowLink
            ? fmt::format("the transfers among {} are slow", workers_words(timeline, first.culprits))
            : fmt::format("the pipeline stage of {} takes longest", workers_words(timeline, first.culprits)));
    if (first.cost > answer.cost)
      std::tie(answer.cost, answer.evidence) = std::pair(first.cost, first.evidence);
  }
  if (causes.empty() &&
      std::ranges::all_of(context.peers, [](const StagePeers& one) { return one.compared.empty(); }))
    return;
  answer.message = causes.empty() ? "None works clearly longer than its peers." + most_often_last(context)
                                  : fmt::format("No single rank, but {}.", joined(causes, ", and "));
  if (causes.empty() && context.diagnosis.communication.matched.empty())
    answer.message += unequal_waiting(context);
  context.diagnosis.answers.push_back(answer);
}

std::string origins_text(const DiagnosisContext& context) {
  constexpr std::array<std::string_view, kOrigins> kWords{
      "a peer with more work",
      "work in another pipeline stage",
      "a rank whose device was idle",
      "a slower earlier transfer",
      "a rank whose capture began later",
      "calls with ranks that were not profiled or matched"};
  const Origins& origins = context.origins;
  const Nanos all = std::accumulate(origins.totals.begin(), origins.totals.end(), Nanos{0});
  if (all <= 0) return "";
  const auto sentence = [](const std::string& shares) {
    return fmt::format(" Of the waiting that no compute hides, {}.", shares);
  };
  if (const auto stragglers = findings_of_kind(context.diagnosis, finding_kinds::kStraggler);
      !stragglers.empty()) {
    std::set<std::uint32_t> culprits;
    Nanos caused = 0;
    for (const TimelineFinding* one : stragglers) {
      if (culprits.insert(one->culprits.front()).second) caused += origins.caused[one->culprits.front()];
    }
    return sentence(fmt::format("{} goes back to {}", percent_text(caused, all),
                                workers_words(context.timeline, {culprits.begin(), culprits.end()})));
  }
  std::vector<std::size_t> order(kOrigins);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t origin) { return origins.totals[origin]; });
  std::vector<std::string> parts;
  for (const std::size_t origin : order) {
    if (!at_least(origins.totals[origin], 0.15, all)) break;
    parts.push_back(fmt::format("{} {}to {}", percent_text(origins.totals[origin], all),
                                parts.empty() ? "goes back " : "", kWords.at(origin)));
  }
  return sentence(joined(parts, ", "));
}

void answer_about_collectives(DiagnosisContext& context) {
  const Communication& communication = context.diagnosis.communication;
  if (communication.duration == 0) return;
  std::set<std::uint32_t> workers;
  Nanos wait = 0;
  Nanos transfer = 0;
  for (const CollectiveRow& row : communication.rows) {
    workers.insert(row.workers.begin(), row.workers.end());
    wait += row.wait;
    if (row.is_whole) transfer += row.duration - row.wait;
  }
  const auto mean = [&](Nanos time) { return human_duration(time / std::ssize(workers)); };
  const Nanos unsplit = communication.duration - wait - transfer;
  std::vector<std::string> parts;
  if (wait > 0) parts.push_back(mean(wait) + " waiting for other ranks");
  if (transfer > 0) parts.push_back(mean(transfer) + " in transfer");
  if (unsplit > 0 && at_least(unsplit, 0.005, communication.duration)) {
    parts.push_back(fmt::format(
        "{}in transfer or waiting for any rank that was not {}", parts.empty() ? "" : mean(unsplit) + " ",
        communication.unmatched > 0 && workers.size() > 1 ? "profiled or matched" : "profiled"));
  }
  const bool is_worth_tracing = at_least(wait / std::ssize(workers), 0.02, context.time_of_steps());
  context.diagnosis.answers.push_back(
      {"collectives", "Are collectives transfer or waiting?",
       fmt::format(
           "The {}rank spends {} in them{} {}. {}Compute hides {} of it.{}",
           workers.size() > 1 ? "mean " : "", mean(communication.duration), wait + transfer > 0 ? ":" : ",",
           joined(parts, ", "),
           communication.duration / std::ssize(workers) > context.time_of_steps()
               ? "That is more than the steps take, since calls that run at the same time are added up. "
               : "",
           percent_text(communication.hidden, communication.duration),
           is_worth_tracing ? origins_text(context) : ""),
       (communication.duration - communication.hidden) / std::ssize(workers)});
}

}  // namespace

void answer_about_ranks(DiagnosisContext& context) {
  answer_about_culprits(context);
  answer_about_collectives(context);
}

}  // namespace rlinsight
