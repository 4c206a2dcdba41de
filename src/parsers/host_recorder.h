#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rlinsight/model/trace.h"

namespace rlinsight {

// Collects a trace's host events in whatever order they come, and joins them at the end.
class HostRecorder {
 public:
  // What a host call and its device ops have in common: a correlation or connection id.
  using LinkId = std::optional<std::int64_t>;

  HostRecorder(Trace& trace, bool links) : trace_(trace), links_(links) {}

  // Whether launches and memory counters are wanted.
  [[nodiscard]] bool links() const { return links_; }

  std::uint32_t thread(std::int64_t process, std::int64_t thread);
  std::uint32_t thread(std::string_view tid);  // of a trace in JSON
  // A thread that has only a name is left out.
  void name_thread(std::int64_t process, std::int64_t thread, std::string name);

  void add_op(Interval time, NameId name, std::uint32_t thread, HostOpKind kind, LinkId link = {});
  void link_last_device_op(LinkId link);
  void add_sample(const std::string& counter, Nanos time, std::int64_t bytes);

  // Removes the host ops, device ops and samples that start at or before time 0.
  void drop_clamped();
  void finish();

 private:
  using ThreadKey = std::pair<std::int64_t, std::int64_t>;
  using Link = std::pair<std::int64_t, std::uint32_t>;  // an id, and the index of an op that has it

  void settle_threads();
  void settle_launches();
  void settle_counters();

  Trace& trace_;
  bool links_;
  std::map<ThreadKey, std::uint32_t> threads_;  // numbered in order of arrival
  std::map<ThreadKey, std::string> thread_names_;
  std::string last_tid_;
  std::optional<std::uint32_t> last_thread_;
  std::vector<Link> host_links_;
  std::vector<Link> device_links_;
  std::map<std::string, std::vector<CounterSample>> counters_;
};

// "<built-in method mm of type object>" for "<built-in method mm of type object at 0x7f3a>": the address
// differs between objects and ranks, which would defeat totals. The result may point into `storage`.
std::string_view without_address(std::string_view function, std::string& storage);

}  // namespace rlinsight
