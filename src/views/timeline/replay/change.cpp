// A replay works out how far each node moves from its recorded time. So it needs no common clock, and without
// a change nothing moves.
#include "change.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cursor.h"

namespace rlinsight::replay {
namespace {

constexpr double kUnknownMove = std::numeric_limits<double>::quiet_NaN();
constexpr double kEarliest = std::numeric_limits<double>::lowest();

class Replayer {
 public:
  Replayer(const RunGraph& run, const Change& change, Absent absent)
      : run_(run),
        change_(change),
        absent_(absent),
        slots_(run.slots),
        outlets_(run.sections, kUnknownMove),
        parts_(run.parts.size()),
        join_moves_(run.joins.size(), kUnknownMove) {
    places_.reserve(run.processes.size());
    for (const Process& process : run.processes) {
      const std::vector<Edition>& editions = process.flow->editions;
      const auto own = std::ranges::find(editions, change.scenario, &Edition::scenario);
      editions_.push_back(own == editions.end() ? nullptr : &*own);
      places_.push_back({Cursor(process, own == editions.end() ? process.flow->edges : own->edges),
                         process.first_part - 1, process.first_section});
    }
    for (std::size_t index = 0; index < run.order.size(); ++index) {
      prefetch(index);
      move_nodes(run.order[index]);
    }
  }

  // Steps can overlap, and such time counts once.
  [[nodiscard]] double step_time() const {
    std::vector<std::pair<double, double>> times;
    times.reserve(run_.steps.size());
    for (const RunStep& step : run_.steps) times.push_back(time_of(step));
    std::ranges::sort(times);
    double total = 0;
    double covered = kEarliest;
    for (const auto& [start, end] : times) {
      total += std::max(end - std::max(start, covered), 0.0);
      covered = std::max(covered, end);
    }
    return total;
  }

 private:
  // How far a process has come.
  struct Place {
    Cursor at;
    std::uint32_t part = 0;
    std::uint32_t end_section = 0;  // of that part
    Factors factors;                // of the section
  };

  struct Slot {
    double move = 0;
    std::uint32_t open_section = kNone;  // an open node gets its move when that is first needed
  };

  struct PartMoves {
    double start = 0;
    double finished = 0;
  };

  [[gnu::always_inline]] void prefetch(std::size_t batch) const {
    constexpr std::size_t kAhead = 4;
    if (batch + 2 * kAhead >= run_.order.size()) return;
    const Place& later = places_[run_.order[batch + 2 * kAhead].process];
    __builtin_prefetch(&later.at);
    __builtin_prefetch(&later.factors);
    const Place& next = places_[run_.order[batch + kAhead].process];
    const std::uint32_t part = next.part == kNone ? 0 : next.part;
    next.at.prefetch();
    change_.sections.prefetch(part, next.at.section());
    __builtin_prefetch(slots_.data() + next.at.first_slot());
    __builtin_prefetch(outlets_.data() + next.at.section());
    __builtin_prefetch(run_.join_of.data() + next.at.section());
    __builtin_prefetch(parts_.data() + part);
  }

  void move_nodes(const Batch& batch) {
    const Process& process = run_.processes[batch.process];
    Place& place = places_[batch.process];
    for (Cursor& at = place.at; at.node() < batch.end; at.next()) {
      if (at.is_open()) {
        open_section(place);
        continue;
      }
      double move = kEarliest;
      for (const Edge& edge : at.edges())
        move = std::max(move, move_of(slots_[at.slot_of(edge.from)]) +
                                  growth_of(edge, process, at.node(), place.factors));
      if (move == kEarliest) move = 0;
      slots_[at.slot_of(at.node())] = {move};
      if (at.is_outlet()) outlets_[at.section()] = move;
      // The last node of a part is that at which it has finished.
      parts_[place.part].finished = move;
    }
  }

  void open_section(Place& place) {
    const std::uint32_t section = place.at.section();
    Slot& slot = slots_[place.at.slot_of(place.at.node())] = {.open_section = section};
    if (section == place.end_section) {
      place.end_section = run_.parts[++place.part].end_section;
      parts_[place.part].start = move_of(slot);
    }
    place.factors = change_.sections.at(place.part, section);
  }

  static double growth_of(const Edge& edge, const Process& process, std::uint32_t node,
                          const Factors& factors) {
    const double growth = (factors.host - 1.0) * edge.host + (factors.pause - 1.0) * edge.pause +
                          (factors.work - 1.0) * edge.work - edge.slack;
    if (factors.rest == 1) return growth;
    const auto elapsed = static_cast<double>(process.flow->times[node] - process.flow->times[edge.from]);
    return growth + (factors.rest - 1.0) * (elapsed - edge.slack - edge.host - edge.pause - edge.work);
  }

  double move_of(Slot& slot) {
    if (slot.open_section != kNone) slot = {move_of_open(slot.open_section)};
    return slot.move;
  }

  double move_of_open(std::uint32_t section) {
    const std::uint32_t index = run_.join_of[section];
    if (index == kNone) return 0;
    if (change_.has_no_bubble.empty()) return move_of_join(index);
    const Join& join = run_.joins[index];
    if (!join.is_send || !change_.has_no_bubble[join.part]) return move_of_join(index);
    const Process& process = run_.processes[run_.parts[run_.part_of(section)].process];
    const std::uint32_t start = run_.outlet_of(section - 1);
    const Nanos recorded = process.time_of(start + 1) - process.time_of(start);
    // A far longer one than usual was paired wrongly, or not at all, and is waiting too.
    const auto transfer = static_cast<double>(std::min(join.length, 2 * run_.usual_send));
    return outlets_[section - 1] - static_cast<double>(recorded) + transfer * factor_of_transfer(join);
  }

  double move_of_join(std::uint32_t index) {
    double& move = join_moves_[index];
    if (!std::isnan(move)) return move;
    const Join& join = run_.joins[index];
    move = join.hand_over != kNone ? move_of_join(join.hand_over) : kEarliest;
    for (const JoinInput& input : run_.inputs_of(join))
      move = std::max(move, outlets_[input.section] - input.slack);
    if (join.kind == Join::Kind::Call) return move = end_of_call(join, move);
    double factor = join.is_within_step ? change_.gaps : 1;
    if (join.kind == Join::Kind::Lead) factor *= change_.leads[join.part];
    if (join.kind == Join::Kind::Pause) factor = change_.sections.at(join.part, join.section).pause;
    return move += (factor - 1) * static_cast<double>(std::max<Nanos>(join.length, 0));
  }

  [[nodiscard]] double factor_of_transfer(const Join& join) const {
    const Factors& factors = change_.sections.at(join.part, join.section);
    double factor = join.is_send ? factors.send : factors.transfer;
    if (join.call < change_.transfers.size()) factor *= change_.transfers[join.call];
    if (!change_.scenario) return factor;
    const std::uint32_t own = run_.parts[join.part].process;
    // Each section of a part but the last ends with a call.
    const std::uint32_t call =
        (join.section - run_.processes[own].first_section) - (join.part - run_.processes[own].first_part);
    return editions_[own] != nullptr ? factor * editions_[own]->transfers[call] : factor;
  }

  [[nodiscard]] double end_of_call(const Join& join, double start) const {
    const double transfer = factor_of_transfer(join);
    if (!join.lacks_ranks) return start + (transfer - 1) * static_cast<double>(join.length);

    const Part& part = run_.parts[join.part];
    Factors factors = change_.sections.at(join.part, join.section);
    if (const Edition* const edition = editions_[part.process]) factors.work *= edition->work;
    const auto certain = static_cast<double>(join.certain);
    // In a pipeline, every stage also waits for work that is not the slowest's excess.
    const bool is_elastic =
        (join.call == kNoCall || run_.has_all_ranks) && !(join.is_send && absent_ == Absent::Unmoved);
    const double waiting = is_elastic ? part.waiting_share * static_cast<double>(join.length) : 0;
    const double doubtful = std::max(static_cast<double>(join.length) - certain - waiting, 0.0);
    const double end =
        start + (transfer - 1) * certain - std::min(waiting, static_cast<double>(join.length) - certain);
    if (absent_ == Absent::Unmoved)
      return change_.singles_out && !run_.has_all_ranks ? std::max(end - doubtful, parts_[join.part].start)
                                                        : end;
    if (absent_ == Absent::Transfer && certain > 0) return end;
    const double factor = absent_ == Absent::Transfer || change_.singles_out
                              ? transfer
                              : strongest(factors, certain > 0 && !change_.ends_waiting ? 1 : transfer);
    return end + (factor - 1) * doubtful;
  }

  static double strongest(const Factors& factors, double transfer) {
    return std::ranges::max({transfer, double{factors.work}, double{factors.pause}}, {},
                            [](double factor) { return std::abs(factor - 1); });
  }

  // From the start of the run's first step.
  [[nodiscard]] std::pair<double, double> time_of(const RunStep& step) const {
    const auto since_first = [&](Nanos time) {
      return static_cast<double>(time - run_.steps.front().time.start);
    };
    Interval recorded{kLatestTime, -kLatestTime};
    double start = -kEarliest;
    double end = kEarliest;
    for (const std::uint32_t index : step.openers) {
      const Part& part = run_.parts[index];
      Nanos was = part.time.start;
      double is = since_first(was) + parts_[index].start;
      if (part.behind != kNone) {
        const Part& before = run_.parts[part.behind];
        was = std::max(was, before.finish);
        is = std::max(is, since_first(before.finish) + parts_[part.behind].finished);
      }
      recorded.start = std::min(recorded.start, was);
      start = std::min(start, is);
    }
    for (const std::uint32_t index : step.closers) {
      const Part& part = run_.parts[index];
      recorded.end = std::max(recorded.end, part.finish);
      end = std::max(end, since_first(part.finish) + parts_[index].finished);
    }
    return {start - change_.gaps * static_cast<double>(recorded.start - step.time.start),
            end + change_.gaps * static_cast<double>(step.time.end - recorded.end)};
  }

  const RunGraph& run_;
  const Change& change_;
  Absent absent_;
  std::vector<Place> places_;  // by process
  std::vector<Slot> slots_;
  std::vector<double> outlets_;  // by section
  std::vector<PartMoves> parts_;
  std::vector<double> join_moves_;
  std::vector<const Edition*> editions_;  // by process
};

}  // namespace

void SectionFactors::scale(const Part& part, const Factors& factors) {
  by_part_[static_cast<std::size_t>(&part - run_->parts.data())] *= factors;
  for (auto& [factor, column] : columns_) {
    for (std::uint32_t section = part.first_section; section < part.end_section; ++section)
      column[section] *= factors.*factor;
  }
}

std::span<float> SectionFactors::column_of(Factor factor) {
  for (auto& [own, column] : columns_) {
    if (own == factor) return column;
  }
  std::vector<float>& column = columns_.emplace_back(factor, std::vector<float>()).second;
  column.reserve(run_->sections);
  for (std::size_t part = 0; part < by_part_.size(); ++part)
    column.resize(run_->parts[part].end_section, by_part_[part].*factor);
  return column;
}

double step_time_after(const RunGraph& run, const Change& change, Absent absent) {
  return Replayer(run, change, absent).step_time();
}

}  // namespace rlinsight::replay
