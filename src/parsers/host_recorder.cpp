#include "host_recorder.h"

#include <algorithm>

#include "rlinsight/base/error.h"
#include "rlinsight/base/large_vector.h"
#include "trace_builder.h"

namespace rlinsight {
namespace {

constexpr std::uint32_t kHostThreadMask = (1U << 24U) - 1;

// Keeps `links`, which are in the order of their ops, pointing at the same ops.
template <typename Op, typename Links>
void drop_clamped_ops(std::vector<Op>& ops, Links& links) {
  const auto clamped = [](const Op& op) { return op.time.start <= 0; };
  std::erase_if(links, [&](const auto& link) { return clamped(ops[link.second]); });
  std::uint32_t passed = 0;
  std::uint32_t dropped = 0;
  for (auto& link : links) {
    for (; passed < link.second; ++passed) dropped += clamped(ops[passed]) ? 1 : 0;
    link.second -= dropped;
  }
  std::erase_if(ops, clamped);
}

}  // namespace

std::uint32_t HostRecorder::thread(std::int64_t process, std::int64_t thread) {
  if (threads_.size() > kHostThreadMask) throw Error("it has more threads than any host runs");
  return threads_.try_emplace({process, thread}, threads_.size()).first->second;
}

std::uint32_t HostRecorder::thread(std::string_view tid) {
  if (!last_thread_ || tid != last_tid_) {
    last_tid_ = tid;
    last_thread_ = thread(0, id_number(tid));
  }
  return *last_thread_;
}

void HostRecorder::name_thread(std::int64_t process, std::int64_t thread, std::string name) {
  thread_names_[{process, thread}] = std::move(name);
}

void HostRecorder::add_op(Interval time, NameId name, std::uint32_t thread, HostOpKind kind, LinkId link) {
  if (links_ && link) host_links_.emplace_back(*link, trace_.host.ops.size());
  append_to_large(trace_.host.ops, {time, name, thread & kHostThreadMask, kind});
}

void HostRecorder::link_last_device_op(LinkId link) {
  if (links_ && link) device_links_.emplace_back(*link, trace_.ops.size() - 1);
}

void HostRecorder::add_sample(const std::string& counter, Nanos time, std::int64_t bytes) {
  if (time >= 0 && time <= kLatestTime) counters_[counter].push_back({time, bytes});
}

void HostRecorder::drop_clamped() {
  drop_clamped_ops(trace_.host.ops, host_links_);
  drop_clamped_ops(trace_.ops, device_links_);
  for (auto& [name, samples] : counters_)
    std::erase_if(samples, [](CounterSample sample) { return sample.time <= 0; });
}

void HostRecorder::finish() {
  settle_threads();
  settle_launches();
  settle_counters();
}

void HostRecorder::settle_threads() {
  std::vector<bool> is_used(threads_.size() + trace_.ranges.size());
  for (const HostRange& range : trace_.ranges) is_used[thread(range.process, range.thread)] = true;
  for (const HostOp& op : trace_.host.ops) is_used[op.thread] = true;
  std::vector<std::uint32_t> sorted_index(threads_.size());
  for (const auto& [key, arrival] : threads_) {
    if (!is_used[arrival]) continue;
    sorted_index[arrival] = static_cast<std::uint32_t>(trace_.host.threads.size());
    trace_.host.threads.push_back({key.first, key.second, std::move(thread_names_[key])});
  }
  for (HostOp& op : trace_.host.ops) op.thread = sorted_index[op.thread] & kHostThreadMask;
}

// A runtime call and the driver call inside it share their id. The one written first gets the launch.
void HostRecorder::settle_launches() {
  std::ranges::sort(host_links_);
  for (const auto& [id, device_op] : device_links_) {
    const auto call = std::ranges::lower_bound(host_links_, id, {}, &Link::first);
    if (call != host_links_.end() && call->first == id)
      trace_.host.launches.push_back({call->second, device_op});
  }
}

// A sample that repeats the one before it says nothing, and nor does a counter that stays at 0.
void HostRecorder::settle_counters() {
  for (auto& [name, samples] : counters_) {
    std::ranges::stable_sort(samples, {}, &CounterSample::time);
    samples.erase(std::ranges::unique(samples, {}, &CounterSample::bytes).begin(), samples.end());
    if (samples.empty() || (samples.size() == 1 && samples.front().bytes == 0)) continue;
    trace_.host.memory.push_back({name, std::move(samples)});
  }
}

std::string_view without_address(std::string_view function, std::string& storage) {
  const std::size_t address = function.ends_with('>') ? function.rfind(" at 0x") : std::string_view::npos;
  if (address == std::string_view::npos) return function;
  return storage.assign(function.substr(0, address)).append(">");
}

}  // namespace rlinsight
