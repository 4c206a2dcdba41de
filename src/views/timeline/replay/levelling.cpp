#include "levelling.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "rlinsight/base/spare_threads.h"

namespace rlinsight::replay {
namespace {

// About what a worker's run costs, in the rows of for_each_index.
constexpr std::size_t kRowsOfARun = 16;

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double mean_of(std::vector<double>& values) { return sum_of(values) / static_cast<double>(values.size()); }

double median_of(std::vector<double>& values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

float ratio_of(double target, double own) { return own > 0 ? static_cast<float>(target / own) : 1; }

// Section by section, over those that have as many as most do. Empty if they are not most.
std::vector<double> pattern_of(const std::vector<std::vector<double>>& all,
                               double (*average)(std::vector<double>&)) {
  std::map<std::size_t, std::size_t> counts;
  for (const std::vector<double>& times : all) ++counts[times.size()];
  const auto usual = *std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
  std::vector<double> pattern(2 * usual.second > all.size() ? usual.first : 0);
  for_each_index(pattern.size(), pattern.size() * all.size(), [&](std::uint32_t section) {
    std::vector<double> column;
    column.reserve(usual.second);
    for (const std::vector<double>& times : all) {
      if (times.size() == pattern.size()) column.push_back(times[section]);
    }
    pattern[section] = average(column);
  });
  return pattern;
}

}  // namespace

std::vector<Leveller::Component> Leveller::components_of(Measure measure) {
  if (measure == Measure::Work) return {{&Section::work, &Factors::work}};
  return {{&Section::host, &Factors::host}, {&Section::pause, &Factors::pause}};
}

template <typename Visit>
void Leveller::for_each_section(const WorkerRun& own, const Visit& visit) const {
  for (const std::uint32_t index : parts_of(context_, run_, own)) {
    std::uint32_t section = run_.parts[index].first_section;
    for (const Section& row : run_.parts[index].own_sections()) visit(index, section++, row);
  }
}

Leveller::Times Leveller::times_of(const WorkerRun& own, Component component) const {
  std::size_t count = 0;
  for (const std::uint32_t part : parts_of(context_, run_, own))
    count += run_.parts[part].own_sections().size();
  Times times;
  times.reserve(count);
  for_each_section(own, [&](std::uint32_t part, std::uint32_t section, const Section& row) {
    const float factor =
        component.factor != nullptr ? change_.sections.at(part, section).*component.factor : 1;
    times.push_back(double{row.*component.time} * factor);
  });
  return times;
}

std::vector<Leveller::Times> Leveller::times_of(const WorkerRuns& runs, Component component) const {
  std::vector<Times> all(runs.size());
  for_each_index(all.size(), all.size() * kRowsOfARun,
                 [&](std::uint32_t index) { all[index] = times_of(*runs[index], component); });
  return all;
}

double Leveller::median_total(const WorkerRuns& runs, Component component) const {
  Times totals;
  for (const Times& times : times_of(runs, component)) totals.push_back(sum_of(times));
  return median_of(totals);
}

// Where the ranks make as many calls, each gets the others' time between every two of them, since an excess
// can lie in one place. Otherwise it is scaled as a whole.
void Leveller::level(const WorkerRuns& own, const WorkerRuns& others, Component component,
                     double (*average)(Times&)) {
  const std::vector<Times> all = times_of(others, component);
  Times totals(all.size());
  std::ranges::transform(all, totals.begin(), sum_of);
  const Times pattern = pattern_of(all, average);
  const double total = average(totals);
  const bool is_work = component.time == &Section::work;
  const std::span<float> factors = change_.sections.column_of(component.factor);
  for_each_index(own.size(), own.size() * kRowsOfARun, [&](std::uint32_t index) {
    const Times times = times_of(*own[index], component);
    Times targets = times.size() == pattern.size() ? pattern : times;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (times[i] <= 0 || !is_work) targets[i] = std::min(targets[i], times[i]);
    }
    const float fit = ratio_of(total, sum_of(targets));
    std::size_t next = 0;
    for_each_section(*own[index], [&](std::uint32_t /*part*/, std::uint32_t section, const Section& /*row*/) {
      factors[section] *= ratio_of(targets[next], times[next]) * (is_work ? fit : std::min(fit, 1.0F));
      ++next;
    });
  });
}

// A host can also be late for the start of a stage.
void Leveller::level_leads(const WorkerRuns& own, const WorkerRuns& others) {
  const auto lead_of = [&](const WorkerRun& one) {
    double lead = 0;
    for (const std::uint32_t part : parts_of(context_, run_, one)) {
      const std::uint32_t join = run_.join_of[run_.parts[part].first_section];
      if (join != kNone && run_.joins[join].kind == Join::Kind::Lead)
        lead += static_cast<double>(run_.joins[join].length) * change_.leads[part];
    }
    return lead;
  };
  Times leads;
  for (const WorkerRun* other : others) leads.push_back(lead_of(*other));
  const double usual = median_of(leads);
  for (const WorkerRun* one : own) {
    const float factor = std::clamp(ratio_of(usual, lead_of(*one)), 0.0F, 1.0F);
    for (const std::uint32_t part : parts_of(context_, run_, *one)) change_.leads[part] *= factor;
  }
}

void Leveller::make_like(const WorkerRuns& own, const WorkerRuns& others, Measure measure) {
  if (own.empty() || others.empty()) return;
  for (const Component component : components_of(measure)) level(own, others, component, median_of);
  if (measure == Measure::Host) level_leads(own, others);
}

void Leveller::shrink_messages(const WorkerRuns& own, const WorkerRuns& others) {
  if (own.empty() || others.empty()) return;
  constexpr Component kSize{&Section::bytes, nullptr};
  const Times usual = pattern_of(times_of(others, kSize), median_of);
  for (const WorkerRun* one : own) {
    if (times_of(*one, kSize).size() != usual.size()) continue;
    auto size = usual.begin();
    for_each_section(*one, [&](std::uint32_t /*part*/, std::uint32_t section, const Section& row) {
      const float factor = *size > 0 ? ratio_of(*size, row.bytes) : 1;
      ++size;
      if (factor >= 1) return;
      change_.sections.column_of(&Factors::transfer)[section] *= factor;
      change_.sections.column_of(&Factors::send)[section] *= factor;
    });
  }
}

void Leveller::even_out(const WorkerRuns& peers) {
  if (peers.size() > 1) level(peers, peers, components_of(Measure::Work).front(), mean_of);
}

void Leveller::even_out_stages(const std::vector<WorkerRuns>& stages) {
  Times totals;
  for (const WorkerRuns& stage : stages)
    totals.push_back(median_total(stage, components_of(Measure::Work).front()));
  const double mean = mean_of(totals);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    // A layer takes its launches and collectives with it.
    const float factor = ratio_of(mean, totals[i]);
    for (const WorkerRun* own : stages[i]) scale(*own, {.host = factor, .work = factor, .transfer = factor});
  }
}

void Leveller::make_stage_like(const WorkerRuns& own, const std::vector<WorkerRuns>& others,
                               Measure measure) {
  if (own.empty() || others.empty()) return;
  Factors factors;
  for (const Component component : components_of(measure)) {
    Times totals;
    for (const WorkerRuns& stage : others) totals.push_back(median_total(stage, component));
    factors.*component.factor = std::min(ratio_of(median_of(totals), median_total(own, component)), 1.0F);
  }
  for (const WorkerRun* one : own) scale(*one, factors);
}

void Leveller::cut_tail(const StageRun& rollout, const std::function<bool(std::uint32_t worker)>& is_chosen) {
  struct Replica {
    WorkerRuns runs;
    double length = 0;
  };
  std::map<std::pair<bool, std::int64_t>, Replica> replicas;
  for (const WorkerRun& own : rollout.worker_runs) {
    const PartList parts = parts_of(context_, run_, own);
    if (parts.empty() || !own.is_comparable()) continue;
    const auto number = context_.timeline.workers[own.worker].replica;
    Replica& replica = replicas[{number.has_value(), number.value_or(own.worker)}];
    replica.runs.push_back(&own);
    const Part& first = run_.parts[parts.front()];
    // An earlier cut has scaled its rest too, and nothing else does so.
    const float pace = change_.sections.at(parts.front(), first.first_section).rest;
    replica.length = std::max(
        replica.length, static_cast<double>(run_.parts[parts.back()].time.end - first.time.start) * pace);
  }
  if (replicas.size() < 2) return;
  Times lengths;
  for (const auto& [name, replica] : replicas) lengths.push_back(replica.length);
  const double usual = median_of(lengths);
  for (const auto& [name, replica] : replicas) {
    const float pace = ratio_of(usual, replica.length);
    if (pace >= 1 || !is_chosen(replica.runs.front()->worker)) continue;
    for (const WorkerRun* own : replica.runs) scale(*own, {pace, pace, pace, pace, pace, pace});
  }
}

void Leveller::scale(const WorkerRun& own, const Factors& factors) {
  for (const std::uint32_t part : parts_of(context_, run_, own))
    change_.sections.scale(run_.parts[part], factors);
}

}  // namespace rlinsight::replay
