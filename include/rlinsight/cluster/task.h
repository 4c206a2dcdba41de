#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "rlinsight/cluster/wire.h"
#include "rlinsight/io/scratch_folder.h"

// A task is a plain struct of settings that any process can apply to an item:
//
//   static constexpr std::string_view kName;
//   using Item = ...;
//   Result operator()(const Item& item, Process& here) const;   // called from several threads
namespace rlinsight {

// What differs from one process to the next.
class Process {
 public:
  using Paths = std::map<std::string, std::vector<std::string>, std::less<>>;

  explicit Process(Paths own_paths = {}) : paths(std::move(own_paths)) {}

  // For unpacked archives and copies of other nodes' files. It is made on first use, and removed with this
  // object. Throws Error.
  ScratchFolder& scratch() { return scratch_ ? *scratch_ : scratch_.emplace(); }

  Paths paths;  // input.path and baseline.path, as its own command line and environment give them
  // Why its own settings could not be read, if so. It then uses the root's paths.
  std::string paths_fault;
  unsigned jobs = 1;

 private:
  std::optional<ScratchFolder> scratch_;
};

template <typename Task>
using ResultOf = std::invoke_result_t<const Task&, const typename Task::Item&, Process&>;

// A task as another process runs it: takes an encoded item, and returns the encoded result.
using TaskServer = std::function<std::string(std::string_view item, Process& here)>;
using MakeTaskServer = TaskServer (*)(std::string_view settings);

bool register_task(std::string_view name, MakeTaskServer make) noexcept;

template <typename Task>
TaskServer make_task_server(std::string_view settings) {
  return [task = wire::decode<Task>(settings)](std::string_view item, Process& here) {
    return wire::encode(task(wire::decode<typename Task::Item>(item), here));
  };
}

// Every task that the root can run is known to all processes before main, since they are one program.
template <typename Task>
inline const bool kIsRegistered = register_task(Task::kName, make_task_server<Task>);

// Calls `visit` on every Wanted that `value` is or holds, at any depth.
template <typename Wanted, typename T, typename Visit>
void for_each_inside(const T& value, const Visit& visit) {
  if constexpr (std::is_same_v<T, Wanted>) {
    visit(value);
  } else if constexpr (wire::kIsA<T, std::optional>) {
    if (value) for_each_inside<Wanted>(*value, visit);
  } else if constexpr (wire::kIsA<T, std::vector>) {
    for (const auto& item : value) for_each_inside<Wanted>(item, visit);
  } else if constexpr (std::is_aggregate_v<T>) {
    wire::for_each_field(value, [&](const auto& field) { for_each_inside<Wanted>(field, visit); });
  }
}

}  // namespace rlinsight
