#include "levelling.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace rlinsight::replay {
namespace {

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
  const auto [sections, count] =
      *std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
  std::vector<double> pattern;
  std::vector<double> column;
  for (std::size_t section = 0; section < sections && 2 * count > all.size(); ++section) {
    column.clear();
    for (const std::vector<double>& times : all) {
      if (times.size() == sections) column.push_back(times[section]);
    }
    pattern.push_back(average(column));
  }
  return pattern;
}

}  // namespace

std::vector<Leveller::Component> Leveller::components_of(Measure measure) {
  if (measure == Measure::Work) return {{&Section::work, &Factors::work}};
  return {{&Section::host, &Factors::host}, {&Section::pause, &Factors::pause}};
}

std::vector<std::uint32_t> Leveller::sections_of(const WorkerRun& own) const {
  std::vector<std::uint32_t> sections;
  for (const std::uint32_t index : parts_of(context_, run_, own)) {
    const Part& part = run_.parts[index];
    for (std::uint32_t section = part.first_section; section < part.end_section; ++section)
      sections.push_back(section);
  }
  return sections;
}

Leveller::Times Leveller::times_of(const WorkerRun& own, Component component) const {
  Times times;
  for (const std::uint32_t section : sections_of(own))
    times.push_back(double{run_.sections[section]->*component.time} *
                    (change_.sections[section].*component.factor));
  return times;
}

double Leveller::median_total(const WorkerRuns& runs, Component component) const {
  Times totals;
  for (const WorkerRun* own : runs) totals.push_back(sum_of(times_of(*own, component)));
  return median_of(totals);
}

// Where the ranks make as many calls, each gets the others' time between every two of them, since an excess
// can lie in one place. Otherwise it is scaled as a whole.
void Leveller::level(const WorkerRuns& own, const WorkerRuns& others, Component component,
                     double (*average)(Times&)) {
  std::vector<Times> all;
  Times totals;
  for (const WorkerRun* other : others)
    totals.push_back(sum_of(all.emplace_back(times_of(*other, component))));
  const Times pattern = pattern_of(all, average);
  const double total = average(totals);
  const bool is_work = component.time == &Section::work;
  for (const WorkerRun* one : own) {
    const std::vector<std::uint32_t> sections = sections_of(*one);
    const Times times = times_of(*one, component);
    Times targets = times.size() == pattern.size() ? pattern : times;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (times[i] <= 0 || !is_work) targets[i] = std::min(targets[i], times[i]);
    }
    const float fit = ratio_of(total, sum_of(targets));
    for (std::size_t i = 0; i < times.size(); ++i)
      change_.sections[sections[i]].*component.factor *=
          ratio_of(targets[i], times[i]) * (is_work ? fit : std::min(fit, 1.0F));
  }
}

// A host can also be late for the start of a stage.
void Leveller::level_leads(const WorkerRuns& own, const WorkerRuns& others) {
  const auto lead_of = [&](const WorkerRun& one) {
    double lead = 0;
    for (const std::uint32_t part : parts_of(context_, run_, one)) {
      const std::uint32_t join = run_.join_of[run_.parts[part].start];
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
  const auto sizes_of = [&](const WorkerRun& one) {
    Times sizes;
    for (const std::uint32_t section : sections_of(one)) sizes.push_back(run_.sections[section]->bytes);
    return sizes;
  };
  if (own.empty() || others.empty()) return;
  std::vector<Times> all;
  for (const WorkerRun* other : others) all.push_back(sizes_of(*other));
  const Times usual = pattern_of(all, median_of);
  for (const WorkerRun* one : own) {
    const std::vector<std::uint32_t> sections = sections_of(*one);
    for (std::size_t i = 0; i < sections.size() && sections.size() == usual.size(); ++i) {
      const float factor =
          usual[i] > 0 ? std::min(ratio_of(usual[i], run_.sections[sections[i]]->bytes), 1.0F) : 1;
      change_.sections[sections[i]] *= {.transfer = factor, .send = factor};
    }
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
    const std::vector<std::uint32_t> parts = parts_of(context_, run_, own);
    if (parts.empty() || !own.is_comparable()) continue;
    const auto number = context_.timeline.workers[own.worker].replica;
    Replica& replica = replicas[{number.has_value(), number.value_or(own.worker)}];
    replica.runs.push_back(&own);
    const Part& first = run_.parts[parts.front()];
    // An earlier cut has scaled its rest too, and nothing else does so.
    const float pace = change_.sections[first.first_section].rest;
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
  for (const std::uint32_t part : parts_of(context_, run_, own)) change_.scale(run_.parts[part], factors);
}

}  // namespace rlinsight::replay
