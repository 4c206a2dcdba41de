#include "task_kernels.h"

#include <utility>

#include "../sort_runs.h"
#include "rlinsight/base/large_vector.h"
#include "rlinsight/base/search_near.h"

namespace rlinsight {

void TaskKernels::add(std::int64_t task, Kernel kernel) {
  const auto [entry, is_new] = numbers_.try_emplace({kernel.name, index_of(*kernel.shape)},
                                                    static_cast<std::uint32_t>(kernels_.size()));
  if (is_new) kernels_.push_back(kernel);
  if (std::in_range<std::uint32_t>(task)) {
    append_to_large(entries_, {static_cast<std::uint32_t>(task), entry->second});
  } else {
    of_other_tasks_[task] = entry->second;
  }
}

void TaskKernels::finish_adding() {
  sort_runs(entries_.begin(), entries_.end(), [](Entry one, Entry other) { return one.task < other.task; });
}

std::optional<TaskKernels::Kernel> TaskKernels::find(std::int64_t task) {
  if (!std::in_range<std::uint32_t>(task)) {
    const auto found = of_other_tasks_.find(task);
    return found == of_other_tasks_.end() ? std::nullopt : std::optional(kernels_[found->second]);
  }
  after_ = partition_point_near(entries_, after_, [task](Entry entry) { return entry.task <= task; });
  if (after_ == 0 || entries_[after_ - 1].task != task) return std::nullopt;
  return kernels_[entries_[after_ - 1].kernel];
}

}  // namespace rlinsight
