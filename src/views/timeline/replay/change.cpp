// A replay works out how far each node moves from its recorded time. So it needs no common clock, and without
// a change nothing moves.
#include "change.h"

#include <algorithm>
#include <cmath>
#include <limits>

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
        moves_(run.join_of.size(), kUnknownMove),
        join_moves_(run.joins.size(), kUnknownMove) {
    for (const Process& process : run.processes) {
      const std::vector<Edition>& editions = process.flow->editions;
      const auto own = std::ranges::find(editions, change.scenario, &Edition::scenario);
      editions_.push_back(own == editions.end() ? nullptr : &*own);
    }
    for (const Batch& batch : run.order) move_nodes(batch);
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
  void move_nodes(const Batch& batch) {
    const Process& process = run_.processes[batch.process];
    const Flow& flow = *process.flow;
    const Edges& edges = editions_[batch.process] != nullptr ? editions_[batch.process]->edges : flow.edges;
    std::uint32_t section = batch.section - process.first_section;
    for (std::uint32_t node = batch.first - process.first_node; node < batch.end - process.first_node;
         ++node) {
      if (section + 1 < flow.sections.size() && flow.sections[section + 1].first_node == node) ++section;
      const Factors& factors = change_.sections[process.first_section + section];
      double move = kEarliest;
      for (const Edge& edge : edges.into(node))
        move = std::max(move, move_of(process.first_node + edge.from) + growth_of(edge, flow, node, factors));
      if (move != kEarliest) moves_[process.first_node + node] = move;
    }
  }

  static double growth_of(const Edge& edge, const Flow& flow, std::uint32_t node, const Factors& factors) {
    const double growth = (factors.host - 1.0) * edge.host + (factors.pause - 1.0) * edge.pause +
                          (factors.work - 1.0) * edge.work - edge.slack;
    if (factors.rest == 1) return growth;
    const auto elapsed = static_cast<double>(flow.times[node] - flow.times[edge.from]);
    return growth + (factors.rest - 1.0) * (elapsed - edge.slack - edge.host - edge.pause - edge.work);
  }

  // A node without edges gets its move when that is first needed.
  double move_of(std::uint32_t node) {
    if (std::isnan(moves_[node])) moves_[node] = move_of_open(node);
    return moves_[node];
  }

  double move_of_open(std::uint32_t node) {
    if (run_.join_of[node] == kNone) return 0;
    const Join& join = run_.joins[run_.join_of[node]];
    if (!join.is_send || change_.has_no_bubble.empty() || !change_.has_no_bubble[join.part])
      return move_of_join(run_.join_of[node]);
    const Process& process = run_.processes[run_.parts[run_.part_at(node)].process];
    const Nanos recorded = process.time_of(node) - process.time_of(node - 1);
    // A far longer one than usual was paired wrongly, or not at all, and is waiting too.
    const auto transfer = static_cast<double>(std::min(join.length, 2 * run_.usual_send));
    return moves_[node - 1] - static_cast<double>(recorded) + transfer * factor_of_transfer(join);
  }

  double move_of_join(std::uint32_t index) {
    double& move = join_moves_[index];
    if (!std::isnan(move)) return move;
    const Join& join = run_.joins[index];
    move = join.hand_over != kNone ? move_of_join(join.hand_over) : kEarliest;
    for (const JoinInput& input : run_.inputs_of(join))
      move = std::max(move, moves_[input.node] - input.slack);
    if (join.kind == Join::Kind::Call) return move = end_of_call(join, move);
    double factor = join.is_within_step ? change_.gaps : 1;
    if (join.kind == Join::Kind::Lead) factor *= change_.leads[join.part];
    if (join.kind == Join::Kind::Pause) factor = change_.sections[join.section].pause;
    return move += (factor - 1) * static_cast<double>(std::max<Nanos>(join.length, 0));
  }

  [[nodiscard]] double factor_of_transfer(const Join& join) const {
    const Factors& factors = change_.sections[join.section];
    double factor = join.is_send ? factors.send : factors.transfer;
    if (join.call < change_.transfers.size()) factor *= change_.transfers[join.call];
    const Edition* const edition = editions_[run_.parts[join.part].process];
    return edition != nullptr ? factor * edition->transfers[join.flow_call] : factor;
  }

  [[nodiscard]] double end_of_call(const Join& join, double start) const {
    const double transfer = factor_of_transfer(join);
    if (!join.lacks_ranks) return start + (transfer - 1) * static_cast<double>(join.length);

    const Part& part = run_.parts[join.part];
    Factors factors = change_.sections[join.section];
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
      return change_.singles_out && !run_.has_all_ranks ? std::max(end - doubtful, moves_[part.start]) : end;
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
      double is = since_first(was) + moves_[part.start];
      if (part.behind != kNone) {
        const Part& before = run_.parts[part.behind];
        was = std::max(was, before.finish);
        is = std::max(is, since_first(before.finish) + moves_[before.finished]);
      }
      recorded.start = std::min(recorded.start, was);
      start = std::min(start, is);
    }
    for (const std::uint32_t index : step.closers) {
      const Part& part = run_.parts[index];
      recorded.end = std::max(recorded.end, part.finish);
      end = std::max(end, since_first(part.finish) + moves_[part.finished]);
    }
    return {start - change_.gaps * static_cast<double>(recorded.start - step.time.start),
            end + change_.gaps * static_cast<double>(step.time.end - recorded.end)};
  }

  const RunGraph& run_;
  const Change& change_;
  Absent absent_;
  std::vector<double> moves_;
  std::vector<double> join_moves_;
  std::vector<const Edition*> editions_;  // by process
};

}  // namespace

double step_time_after(const RunGraph& run, const Change& change, Absent absent) {
  return Replayer(run, change, absent).step_time();
}

}  // namespace rlinsight::replay
