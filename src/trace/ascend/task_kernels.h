#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <vector>

#include "rlinsight/trace/trace.h"

namespace rlinsight {

// The kernel that each of a database's millions of tasks runs, in a fraction of a hash table's memory. Both
// tables list the tasks mostly in order.
class TaskKernels {
 public:
  struct Kernel {
    NameId name = 0;
    OptionalId<ShapeId> shape;
  };

  void add(std::int64_t task, Kernel kernel);
  void finish_adding();
  // The last that was added for the task.
  std::optional<Kernel> find(std::int64_t task);

 private:
  struct Entry {
    std::uint32_t task = 0;
    std::uint32_t kernel = 0;
  };

  std::vector<Kernel> kernels_;
  boost::unordered_flat_map<std::pair<NameId, std::uint32_t>, std::uint32_t> numbers_;  // of those
  std::vector<Entry> entries_;
  boost::unordered_flat_map<std::int64_t, std::uint32_t> of_other_tasks_;  // whose ids fit no entry
  std::size_t after_ = 0;  // the entry after the one last found
};

}  // namespace rlinsight
