#include "faults.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"

namespace rlinsight::demo {
namespace {

struct FaultRow {
  std::string_view name;
  sim::FaultKind kind;
  double factor;
  std::string_view sentence;  // with its ranks, and its excess in percent
};

constexpr std::array<FaultRow, 8> kFaultRows{{
    {"slow_device", sim::FaultKind::SlowDevice, 1.4,
     "The kernels of training {} take {}% longer. Its peers wait in collectives."},
    {"more_work", sim::FaultKind::MoreTokens, 1.4, "The micro-batches of training {} have {}% more tokens."},
    {"more_calls", sim::FaultKind::MoreCalls, 1.4,
     "Training {} repeats kernels, which adds {}% to its work."},
    {"host", sim::FaultKind::HostStall, 1.4,
     "Before each micro-batch, the host of training {} stays in decode_images for {}% of a micro-batch's "
     "time."},
    {"gc", sim::FaultKind::GarbageCollection, 1.4,
     "Before each micro-batch, the host of training {} collects garbage for {}% of a micro-batch's time."},
    {"slow_link", sim::FaultKind::SlowLink, 4, "The transfers among training {} take {}% longer."},
    {"heavy_stage", sim::FaultKind::HeavyStage, 1.4,
     "The pipeline stage of training {} has {}% more layers, rounded up."},
    {"uneven", sim::FaultKind::Uneven, 1.4,
     "The micro-batches of training {} have {}% more tokens in step 1, and those of the next data-parallel "
     "rank in each later step."},
}};

const FaultRow& fault_row(sim::FaultKind kind) {
  return *std::ranges::find(kFaultRows, kind, &FaultRow::kind);
}

[[noreturn]] void refuse_fault(std::string_view text, std::string_view reason) {
  throw Error(fmt::format("--fault {}: {}", text, reason), ExitCode::Usage);
}

// What the layout lacks for the fault to differ from anything; empty if nothing.
std::string_view lack_for(const sim::Fault& fault, const sim::Layout& layout) {
  if (fault.kind == sim::FaultKind::HeavyStage)
    return layout.pipeline > 1 ? "" : "it needs --pipeline of 2 or more";
  if (fault.kind == sim::FaultKind::SlowLink) {
    const int size = layout.group_of(fault.role, 0).size;
    return size > 1 && size < layout.ranks()
               ? ""
               : "it needs several tensor- or data-parallel groups; see --tensor and --pipeline";
  }
  const bool is_of_data = fault.kind == sim::FaultKind::MoreTokens || fault.kind == sim::FaultKind::Uneven;
  return is_of_data && layout.data == 1 ? "it needs more --ranks than --tensor x --pipeline" : "";
}

sim::Fault parse_fault(std::string_view text, const sim::Layout& layout, int usual_rank) {
  const std::size_t colon = text.find(':');
  const auto* const row = std::ranges::find(kFaultRows, text.substr(0, colon), &FaultRow::name);
  if (row == kFaultRows.end()) refuse_fault(text, "the kinds are " + fault_kind_names());
  const std::int64_t rank =
      colon == std::string_view::npos ? usual_rank : parse_integer(text.substr(colon + 1)).value_or(-1);
  if (rank < 0 || rank >= layout.ranks())
    refuse_fault(text, fmt::format("its rank must be from 0 to {}", layout.ranks() - 1));
  const sim::Fault fault{row->kind, static_cast<int>(rank), row->factor,
                         layout.tensor > 1 ? sim::Role::Tensor : sim::Role::Data};
  if (const std::string_view lack = lack_for(fault, layout); !lack.empty()) refuse_fault(text, lack);
  return fault;
}

}  // namespace

std::vector<sim::Fault> chosen_faults(const Options& options, const sim::Layout& layout, int rank) {
  std::vector<std::string> texts = options.faults;
  // A lone rank has no peer to be slower than.
  if (texts.empty() && !options.healthy && (options.ranks > 1 || options.slow_rank >= 0))
    texts = {"slow_device"};
  std::vector<sim::Fault> faults;
  for (const std::string& text : texts) {
    faults.push_back(parse_fault(text, layout, rank));
    rank = (rank + layout.tensor) % layout.ranks();
  }
  return faults;
}

std::optional<int> slow_rank_of(const std::vector<sim::Fault>& faults) {
  const auto found = std::ranges::find_if(faults, &sim::Fault::makes_straggler);
  return found == faults.end() ? std::nullopt : std::optional(found->rank);
}

std::string fault_kind_names() {
  std::string names;
  for (const FaultRow& row : kFaultRows) names.append(names.empty() ? "" : ", ").append(row.name);
  return names;
}

std::string_view fault_kind_name(sim::FaultKind kind) { return fault_row(kind).name; }

std::string fault_sentence(const sim::Fault& fault, const sim::Layout& layout) {
  const std::vector<int> ranks = sim::ranks_with(fault, layout);
  return fmt::format(fmt::runtime(fault_row(fault.kind).sentence),
                     fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks", fmt::join(ranks, ", ")),
                     std::lround(100 * (fault.factor - 1)));
}

}  // namespace rlinsight::demo
