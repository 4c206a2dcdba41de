#include <algorithm>
#include <array>

#include "callers.h"
#include "rlinsight/base/search_near.h"
#include "rlinsight/trace/host_calls.h"

namespace rlinsight {
namespace {

Pass pass_opened_by(std::string_view name) {
  // Until 2021 a node had only its own name: "AddmmBackward".
  const bool is_bare_node =
      !name.starts_with("aclnn") && name.find("::") == std::string_view::npos &&
      (name.ends_with("Backward") || name.ends_with("Backward0") || name.ends_with("Backward1"));
  if (name.starts_with(kAutogradNode) || is_bare_node || name == "torch::autograd::AccumulateGrad")
    return Pass::Backward;
  return name.starts_with("Optimizer.step#") ? Pass::Optimizer : Pass::Unknown;
}

}  // namespace

std::string_view pass_name(Pass pass) {
  constexpr std::array<std::string_view, 4> kNames{"", "forward", "backward", "optimizer"};
  return kNames.at(static_cast<std::size_t>(pass));
}

Passes::Passes(const Trace& trace) : threads_(trace.threads.size()) {
  std::vector<Pass> opened(trace.names.size());
  std::ranges::transform(trace.names, opened.begin(), pass_opened_by);
  if (std::ranges::count(opened, Pass::Unknown) == std::ssize(opened)) return;
  for (const HostOp& op : trace.host_ops) {
    if (opened[op.name] == Pass::Unknown || op.kind != HostOpKind::Operator) continue;
    std::vector<Stretch>& own = threads_[op.thread].stretches;
    if (own.empty() || own.back().time.end < op.time.end) own.push_back({op.time, opened[op.name]});
  }
  for (const HostRange& range : trace.ranges) {
    if (opened[range.name] == Pass::Unknown) continue;
    if (const auto thread = find_thread(trace, range.process, range.thread))
      threads_[*thread].stretches.push_back({range.time, opened[range.name]});
  }
  for (Thread& thread : threads_) thread.stretches = disjoint_stretches(std::move(thread.stretches));
}

// The innermost decides, since an optimizer can step from a hook of the backward pass. Neither nests deeply.
std::vector<Passes::Stretch> Passes::disjoint_stretches(std::vector<Stretch> nested) {
  std::ranges::stable_sort(nested, {}, [](const Stretch& one) { return one.time.start; });
  std::vector<Stretch> disjoint;
  for (const Stretch& next : nested) {
    if (disjoint.empty() || disjoint.back().time.end <= next.time.start) {
      disjoint.push_back(next);
    } else if (disjoint.back().pass != next.pass && disjoint.back().time.start <= next.time.start) {
      const Stretch outer = disjoint.back();
      disjoint.back().time.end = next.time.start;
      disjoint.push_back(next);
      if (next.time.end < outer.time.end) disjoint.push_back({{next.time.end, outer.time.end}, outer.pass});
    }
  }
  return disjoint;
}

Pass Passes::of(const HostOp& call) {
  auto& [stretches, latest] = threads_[call.thread];
  const Nanos moment = call.time.start;
  latest = partition_point_near(stretches, latest,
                                [moment](const Stretch& one) { return one.time.end <= moment; });
  return latest < stretches.size() && stretches[latest].time.start <= moment ? stretches[latest].pass
                                                                             : Pass::Forward;
}

}  // namespace rlinsight
