#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arrivals.h"
#include "recent.h"
#include "rlinsight/trace/trace.h"
#include "rlinsight/trace/trace_needs.h"

namespace rlinsight {

// Collects a trace's host events in whatever order they come, and joins them at the end.
class HostRecorder {
 public:
  // What a host call and its device ops have in common: a correlation or connection id.
  using LinkId = std::optional<std::int64_t>;
  using Link = std::pair<std::int64_t, std::uint32_t>;  // an id, and the arrival of an op that has it

  HostRecorder(Trace& trace, TraceNeeds needs) : trace_(trace), needs_(needs) {}

  // These ids hold until sort_threads().
  ThreadId thread(std::int64_t process, std::int64_t thread);
  ThreadId thread(std::string_view tid);  // of a trace in JSON
  // A thread that has only a name is left out.
  void name_thread(std::int64_t process, std::int64_t thread, std::string name);

  void add_op(Interval time, NameId name, ThreadId thread, HostOpKind kind, LinkId link = {});
  void link_last_device_op(LinkId link);
  // The latest host op puts the entry of this id in torch_npu's queue, or takes it out.
  void queue_last_op(std::int64_t id, bool dequeues);
  void number_last_op(std::int64_t sequence_number);
  void add_sample(const std::string& counter, Nanos time, std::int64_t bytes);

  void drop_clamped_samples();
  void sort_threads();  // before the trace is sorted
  void finish(const Arrivals<HostOpId>& host_ops, const Arrivals<DeviceOpId>& device_ops);
  // After finish(): those of the host ops that were kept, by id and then arrival.
  [[nodiscard]] const std::vector<Link>& links() const { return host_links_; }

 private:
  using ThreadKey = std::pair<std::int64_t, std::int64_t>;

  void link_launches(const Arrivals<HostOpId>& host_ops, const Arrivals<DeviceOpId>& device_ops);
  void link_queued_calls(const Arrivals<HostOpId>& host_ops);
  void finish_counters();

  Trace& trace_;
  TraceNeeds needs_;
  std::map<ThreadKey, ThreadId> threads_;  // numbered in order of arrival
  std::map<ThreadKey, std::string> thread_names_;
  Recent<std::string, ThreadId> recent_tids_;
  Recent<ThreadKey, ThreadId> recent_threads_;
  std::vector<Link> host_links_;
  std::vector<std::int64_t> device_links_;  // by arrival
  std::vector<Link> enqueues_;
  std::vector<Link> dequeues_;
  std::vector<Link> sequence_numbers_;
  std::map<std::string, std::vector<CounterSample>> counters_;
};

// "<built-in method mm of type object>" for "<built-in method mm of type object at 0x7f3a>": the address
// differs between objects and ranks, which would defeat totals. The result may point into `storage`.
std::string_view without_address(std::string_view function, std::string& storage);

}  // namespace rlinsight
