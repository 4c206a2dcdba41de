#include "what_if.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "levelling.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"

namespace rlinsight::replay {
namespace {

// The piece of some name that the text is most like. Kernels' names are too long to compare whole.
std::string nearest_piece(std::string_view text, const std::set<std::string_view>& names) {
  constexpr std::size_t kLongestPiece = 100;
  std::set<std::string> pieces;
  for (const std::string_view name : names) {
    pieces.emplace(name.substr(0, kLongestPiece));
    for (std::size_t start = 0, end = 0; start < name.size(); start = end + 1) {
      end = std::min(name.find_first_of("_:<>(), ", start), name.size());
      if (end - start > 1 && end - start < kLongestPiece) pieces.emplace(name.substr(start, end - start));
    }
  }
  return nearest_word(text.substr(0, kLongestPiece), {pieces.begin(), pieces.end()});
}

class ScenarioChange {
 public:
  ScenarioChange(const DiagnosisContext& context, const RunGraph& run, const Scenario& scenario,
                 std::uint32_t index)
      : context_(context), timeline_(context.timeline), run_(run), scenario_(scenario), change_(run) {
    change_.scenario = index;
  }

  Change make(const StageTable& stages) && {
    for (const Scaling& scaling : scenario_.scalings) {
      const auto factor = static_cast<float>(scaling.factor.value_or(1));
      if (scaling.target == Scaling::Target::Comm) scale_transfers(factor);
      if (scaling.target == Scaling::Target::Host) scale_hosts(factor);
      if (scaling.target == Scaling::Target::Stage) scale_stage(scaling, stages, factor);
      if (scaling.target == Scaling::Target::Rank) scale_ranks(scaling);
      if (scaling.picks_ops()) check_ops(scaling);
    }
    return std::move(change_);
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(fmt::format("{}: '{}' matches nothing, since {}", kWhatIfKey,
                            shortened(printable(scenario_.text), 100), printable(why)),
                ExitCode::Usage);
  }

  static bool has_work(const Part& part) {
    return std::ranges::any_of(part.own_sections(), [](const Section& section) { return section.work > 0; });
  }

  void check_work() const {
    if (std::ranges::none_of(run_.parts, has_work))
      refuse("no device work was recorded. The nearest target is host.");
  }

  void scale_transfers(float factor) {
    if (std::ranges::count(run_.joins, Join::Kind::Call, &Join::kind) == 0)
      refuse(
          "no collective was recorded. If the job has some under other names, add those with "
          "timeline.parser.kernel_table, or use the nearest target, kernel:TEXT.");
    for (const Part& part : run_.parts) change_.sections.scale(part, {.transfer = factor, .send = factor});
  }

  // A driver's time in a workers' stage is theirs.
  void scale_hosts(float factor) {
    bool is_met = false;
    for (const Part& part : run_.parts) {
      if (!run_.processes[part.process].flow->knows_host || waits_for_workers(timeline_, part)) continue;
      change_.sections.scale(part, {.host = factor, .pause = factor});
      is_met = true;
    }
    if (!is_met)
      refuse(
          "the host's calls were not recorded. Record the CPU too, or use the nearest target, kernel:TEXT.");
  }

  void scale_stage(const Scaling& scaling, const StageTable& stages, float factor) {
    check_work();
    std::set<std::string> present;
    bool is_met = false;
    const std::string wanted = lowercase(stages.stage_of(lowercase(scaling.text)));
    for (const Part& part : run_.parts) {
      if (part.span == nullptr || !part.span->stage || !has_work(part)) continue;
      const std::string& name = timeline_.stages[*part.span->stage].name;
      present.insert(name);
      if (lowercase(name) != wanted && lowercase(part.span->role) != lowercase(scaling.text)) continue;
      change_.sections.scale(part, {.work = factor});
      is_met = true;
    }
    if (is_met) return;
    const std::vector<std::string> names(present.begin(), present.end());
    refuse(fmt::format(
        "no outermost stage of that name has device work.{}",
        names.empty() ? "" : fmt::format(" The nearest is stage:{}.", nearest_word(scaling.text, names))));
  }

  // Rollout's engines count their ranks from 0 too, and are meant only where no training rank is.
  [[nodiscard]] std::set<std::uint32_t> workers_with(const NumberSet& ranks) const {
    std::map<bool, std::set<std::uint32_t>> by_pool;
    std::optional<std::int64_t> nearest;
    const std::int64_t wanted = ranks.ranges.front().first;
    for (const Part& part : run_.parts) {
      const Worker& worker = timeline_.workers[part.worker];
      if (!worker.rank || !has_work(part)) continue;
      if (ranks.contains(*worker.rank)) by_pool[worker.pool == Pool::Rollout].insert(part.worker);
      if (!nearest || std::abs(*worker.rank - wanted) < std::abs(*nearest - wanted)) nearest = worker.rank;
    }
    if (!by_pool.empty()) return by_pool.begin()->second;
    if (!nearest)
      refuse("the captures name no rank. The nearest target is stage:" + timeline_.stages.front().name + ".");
    refuse(fmt::format("that rank has no device work in the input. The nearest is rank:{}.", *nearest));
  }

  void scale_ranks(const Scaling& scaling) {
    check_work();
    const std::set<std::uint32_t> workers = workers_with(scaling.ranks);
    change_.singles_out = true;
    if (!scaling.factor) return level_ranks(workers);
    for (const Part& part : run_.parts) {
      if (workers.contains(part.worker))
        change_.sections.scale(part, {.work = static_cast<float>(*scaling.factor)});
    }
  }

  void level_ranks(const std::set<std::uint32_t>& workers) {
    bool is_met = false;
    for (const StageRun& stage_run : context_.stage_runs) {
      for (const WorkerRuns& peers : peer_groups(context_, stage_run)) {
        WorkerRuns own;
        WorkerRuns others;
        for (const WorkerRun* one : peers) (workers.contains(one->worker) ? own : others).push_back(one);
        Leveller(context_, run_, change_).make_like(own, others, Measure::Work);
        is_met |= !own.empty() && !others.empty();
      }
    }
    if (!is_met)
      refuse(
          "no profiled peer does the same work, so there is no median. Give the rank a number as its "
          "factor.");
  }

  void check_ops(const Scaling& scaling) const {
    const auto position = static_cast<std::size_t>(&scaling - scenario_.scalings.data());
    for (const Process& process : run_.processes) {
      for (const Edition& edition : process.flow->editions) {
        if (edition.scenario == change_.scenario && edition.is_met[position] != 0) return;
      }
    }
    check_work();
    std::set<std::string_view> kernels;
    std::set<std::string_view> operators;
    for (const Span& span : timeline_.spans) {
      for (const KernelTotal& kernel : span.kernels) kernels.insert(timeline_.names[kernel.name]);
      for (const OperatorTotal& total : span.work.operators) {
        if (!total.is_kernel) operators.insert(timeline_.names[total.name]);
      }
    }
    refuse_text(scaling, kernels, operators);
  }

  [[noreturn]] void refuse_text(const Scaling& scaling, const std::set<std::string_view>& kernels,
                                const std::set<std::string_view>& operators) const {
    const bool is_kernel = scaling.target == Scaling::Target::Kernel;
    const auto has_text = [&](std::string_view name) {
      return contains(lowercase(name), lowercase(scaling.text));
    };
    const bool other_has_it = std::ranges::any_of(is_kernel ? operators : kernels, has_text);
    const bool suggests_kernel = operators.empty() || is_kernel != other_has_it;
    const std::set<std::string_view>& names = suggests_kernel ? kernels : operators;
    refuse(fmt::format(
        "no {} has {} in its name.{}", is_kernel ? "kernel" : "operator that itself launches device work",
        shortened(scaling.text, 100),
        names.empty() ? ""
                      : fmt::format(" The nearest is {}:{}.", suggests_kernel ? "kernel" : "op",
                                    other_has_it ? scaling.text : nearest_piece(scaling.text, names))));
  }

  const DiagnosisContext& context_;
  const Timeline& timeline_;
  const RunGraph& run_;
  const Scenario& scenario_;
  Change change_;
};

}  // namespace

Change change_of_scenario(const DiagnosisContext& context, const RunGraph& run, const StageTable& stages,
                          const Scenario& scenario, std::uint32_t index) {
  return ScenarioChange(context, run, scenario, index).make(stages);
}

}  // namespace rlinsight::replay
