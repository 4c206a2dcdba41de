#include "host_recorder.h"

#include <algorithm>
#include <limits>
#include <span>

#include "rlinsight/base/error.h"
#include "rlinsight/base/large_vector.h"
#include "rlinsight/base/search_near.h"
#include "sort_runs.h"
#include "trace_builder.h"

namespace rlinsight {
namespace {

constexpr std::uint32_t kMostThreads = (1U << 24U) - 1;  // what HostOp::thread can hold
constexpr std::int64_t kNoLink = std::numeric_limits<std::int64_t>::min();

// Finds links in a sorted list. Each is mostly near the one before, so the search starts there.
class LinkFinder {
 public:
  explicit LinkFinder(const std::vector<HostRecorder::Link>& links) : links_(links) {}

  // That of the first op with this id.
  std::optional<std::uint32_t> arrival_of(std::int64_t id) {
    latest_ = partition_point_near(links_, latest_,
                                   [id](const HostRecorder::Link& link) { return link.first < id; });
    if (latest_ == links_.size() || links_[latest_].first != id) return std::nullopt;
    return links_[latest_].second;
  }

 private:
  std::span<const HostRecorder::Link> links_;
  std::size_t latest_ = 0;
};

}  // namespace

ThreadId HostRecorder::thread(std::int64_t process, std::int64_t thread) {
  const ThreadKey key(process, thread);
  return recent_threads_.get(key, [&] {
    if (threads_.size() > kMostThreads) throw Error("it has more threads than any host runs");
    return threads_.try_emplace(key, static_cast<ThreadId>(threads_.size())).first->second;
  });
}

ThreadId HostRecorder::thread(std::string_view tid) {
  return recent_tids_.get(tid, [&] { return thread(0, id_number(tid)); });
}

void HostRecorder::name_thread(std::int64_t process, std::int64_t thread, std::string name) {
  thread_names_[{process, thread}] = std::move(name);
}

void HostRecorder::add_op(Interval time, NameId name, ThreadId thread, HostOpKind kind, LinkId link) {
  if (needs_.launches && link) host_links_.emplace_back(*link, trace_.host_ops.size());
  append_to_large(trace_.host_ops, HostOp{time, name, thread, kind});
}

void HostRecorder::link_last_device_op(LinkId link) {
  if (needs_.launches && link) set_latest(device_links_, trace_.ops.size(), *link, kNoLink);
}

void HostRecorder::queue_last_op(std::int64_t id, bool dequeues) {
  (dequeues ? dequeues_ : enqueues_).emplace_back(id, trace_.host_ops.size() - 1);
}

void HostRecorder::number_last_op(std::int64_t sequence_number) {
  sequence_numbers_.emplace_back(sequence_number, trace_.host_ops.size() - 1);
}

void HostRecorder::add_sample(const std::string& counter, Nanos time, std::int64_t bytes) {
  if (time >= 0 && time <= kLatestTime) counters_[counter].push_back({time, bytes});
}

void HostRecorder::drop_clamped_samples() {
  for (auto& [name, samples] : counters_)
    std::erase_if(samples, [](CounterSample sample) { return sample.time <= 0; });
}

void HostRecorder::finish(const Arrivals<HostOpId>& host_ops, const Arrivals<DeviceOpId>& device_ops) {
  if (needs_.launches) link_launches(host_ops, device_ops);
  link_queued_calls(host_ops);
  for (const auto& [number, arrival] : sequence_numbers_) {
    if (const auto op = host_ops.id_of(arrival)) trace_.sequence_numbers.push_back({*op, number});
  }
  std::ranges::sort(trace_.sequence_numbers, {}, &SequenceNumber::op);
  finish_counters();
}

void HostRecorder::sort_threads() {
  if (!needs_.host_ops && !needs_.launches) return;
  std::vector<std::uint8_t> is_used(threads_.size() + trace_.ranges.size());
  for (const HostRange& range : trace_.ranges) is_used[index_of(thread(range.process, range.thread))] = 1;
  for (const HostOp& op : trace_.host_ops) is_used[index_of(op.thread)] = 1;
  IdTable<ThreadId, ThreadId> final_ids(threads_.size());
  for (const auto& [key, id] : threads_) {
    if (is_used[index_of(id)] != 0)
      final_ids[id] = trace_.threads.add({key.first, key.second, std::move(thread_names_[key])});
  }
  for (HostOp& op : trace_.host_ops) op.thread = final_ids[op.thread];
}

// A runtime call and the driver call inside it share their id. The one written first gets the launch.
void HostRecorder::link_launches(const Arrivals<HostOpId>& host_ops, const Arrivals<DeviceOpId>& device_ops) {
  std::erase_if(host_links_, [&](const Link& link) { return !host_ops.id_of(link.second); });
  sort_runs(host_links_.begin(), host_links_.end());
  const std::vector<std::int64_t> links = std::move(device_links_);
  if (trace_.host_ops.empty()) return;
  trace_.launches.resize(trace_.ops.size());
  LinkFinder calls(host_links_);
  for (std::uint32_t arrival = 0; arrival < links.size(); ++arrival) {
    const auto op = device_ops.id_of(arrival);
    const auto call = op && links[arrival] != kNoLink ? calls.arrival_of(links[arrival]) : std::nullopt;
    if (call) trace_.launches.set(*op, host_ops.id_of(*call), trace_.ops.size());
  }
}

void HostRecorder::link_queued_calls(const Arrivals<HostOpId>& host_ops) {
  sort_runs(enqueues_.begin(), enqueues_.end());
  LinkFinder enqueues(enqueues_);
  trace_.queued_calls.reserve(dequeues_.size());
  for (const auto& [id, arrival] : dequeues_) {
    const auto fed_by = enqueues.arrival_of(id);
    const auto enqueue = fed_by ? host_ops.id_of(*fed_by) : OptionalId<HostOpId>();
    const auto dequeue = host_ops.id_of(arrival);
    if (enqueue && dequeue) trace_.queued_calls.push_back({*enqueue, *dequeue});
  }
  sort_runs(trace_.queued_calls.begin(), trace_.queued_calls.end(),
            [](QueuedCall one, QueuedCall other) { return one.dequeue < other.dequeue; });
}

// Drops each sample that repeats the one before it, and counters that stay at 0.
void HostRecorder::finish_counters() {
  for (auto& [name, samples] : counters_) {
    std::ranges::stable_sort(samples, {}, &CounterSample::time);
    samples.erase(std::ranges::unique(samples, {}, &CounterSample::bytes).begin(), samples.end());
    if (samples.empty() || (samples.size() == 1 && samples.front().bytes == 0)) continue;
    trace_.counters.push_back({name, std::move(samples)});
  }
}

std::string_view without_address(std::string_view function, std::string& storage) {
  const std::size_t address = function.ends_with('>') ? function.rfind(" at 0x") : std::string_view::npos;
  if (address == std::string_view::npos) return function;
  return storage.assign(function.substr(0, address)).append(">");
}

}  // namespace rlinsight
