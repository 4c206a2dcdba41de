#include "call_list.h"

#include "rlinsight/base/search_near.h"

namespace rlinsight::idle {
namespace {

// Most Python calls are shorter. They can hardly have a share of a wait.
constexpr Nanos kShortestPythonCall = 10 * kMicrosecond;

bool is_native(const HostOp& op) { return op.kind != HostOpKind::Python; }

}  // namespace

CallList::CallList(const Trace& trace, ThreadId thread, const std::vector<HostCall>& annotations)
    : ops_(ops_of_thread(trace, thread)) {
  std::vector<const HostOp*> copied = survey();
  const auto python = std::ssize(copied);
  // A call without a return is among the last to end, and gets the end of its caller.
  add_ops_open_at(starts_of_last_to_end(annotations), copied);
  if (const auto last = std::find_if(ops_.rbegin(), ops_.rend(), is_native);
      last != ops_.rend() && (copied.empty() || copied.back() != &*last))
    copied.push_back(&*last);
  std::ranges::inplace_merge(copied, copied.begin() + python);
  copy(copied, annotations);
  end_unclosed_calls(trace, copies_);
}

std::span<const HostOp> CallList::ops_in(std::size_t block) const {
  const std::span<const HostOp> rest = ops_.subspan(block * kOpsInBlock);
  return rest.first(std::min(rest.size(), kOpsInBlock));
}

// Returns the long Python calls.
std::vector<const HostOp*> CallList::survey() {
  std::vector<const HostOp*> python;
  latest_ends_.resize((ops_.size() + kOpsInBlock - 1) / kOpsInBlock);
  for (std::size_t block = 0; block < latest_ends_.size(); ++block) {
    Nanos latest = kEver;
    for (const HostOp& op : ops_in(block)) {
      if (is_native(op)) {
        latest = std::max(latest, op.time.end);
        continue;
      }
      has_python_ = true;
      if (op.time.length() >= kShortestPythonCall) python.push_back(&op);
    }
    latest_ends_[block] = latest;
  }
  return python;
}

// Sorted. Python's calls do not count.
std::vector<Nanos> CallList::starts_of_last_to_end(const std::vector<HostCall>& annotations) const {
  Nanos last = latest_ends_.empty() ? kEver : std::ranges::max(latest_ends_);
  for (const HostCall& call : annotations) last = std::max(last, call.time.end);
  std::vector<Nanos> starts;
  for (const HostCall& call : annotations) {
    if (call.time.end == last) starts.push_back(call.time.start);
  }
  for (std::size_t block = 0; block < latest_ends_.size(); ++block) {
    if (latest_ends_[block] < last) continue;
    for (const HostOp& op : ops_in(block)) {
      if (is_native(op) && op.time.end == last) starts.push_back(op.time.start);
    }
  }
  std::ranges::sort(starts);
  return starts;
}

void CallList::add_ops_open_at(const std::vector<Nanos>& moments, std::vector<const HostOp*>& found) const {
  auto moment = moments.begin();
  const auto holds_one = [&](Interval time) {
    while (moment != moments.end() && *moment < time.start) ++moment;
    return moment != moments.end() && *moment <= time.end;
  };
  for (std::size_t block = 0; block < latest_ends_.size() && moment != moments.end(); ++block) {
    // This first test spares reading the block.
    if (latest_ends_[block] < *moment) continue;
    for (const HostOp& op : ops_in(block)) {
      if (is_native(op) && holds_one(op.time)) found.push_back(&op);
    }
  }
}

void CallList::copy(const std::vector<const HostOp*>& ops, const std::vector<HostCall>& annotations) {
  copies_.reserve(ops.size() + annotations.size());
  places_.reserve(ops.size() + annotations.size());
  const auto add = [&](const HostCall& call, std::size_t place) {
    copies_.push_back(call);
    places_.push_back(static_cast<std::uint32_t>(place));
  };
  auto next = ops.begin();
  const auto add_ops_before = [&](std::size_t place) {
    for (; next != ops.end() && *next < ops_.data() + place; ++next)
      add(call_of(**next), static_cast<std::size_t>(*next - ops_.data()));
  };
  std::size_t place = 0;
  for (const HostCall& range : annotations) {
    place = partition_point_near(ops_, place,
                                 [&](const HostOp& op) { return starts_outside(op.time, range.time); });
    add_ops_before(place);
    add(range, place);
  }
  add_ops_before(ops_.size());
}

}  // namespace rlinsight::idle
