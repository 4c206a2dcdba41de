#pragma once

#include <optional>
#include <vector>

#include "memory.h"

// How memory grows from step to step, and whose it is.
namespace rlinsight::device_memory {

// Fills the page's `steps` and `trends`.
void measure_steps(MemoryPage& page, const std::vector<MemoryCapture>& captures);

// Growth on one device that lasts to its last step that can be compared.
struct Leak {
  std::vector<StepMemory> steps;  // each ends higher than the one before
  std::int64_t bytes = 0;
  std::int64_t latest_per_step = 0;
  std::optional<MemorySite> site;  // with what it lately adds in a step; none unless the input shows it
};

std::vector<Leak> leaks_of(const MemoryPage& page, const std::vector<MemoryCapture>& captures);

// The blocks of the leak's site that are live when its last step ends, or in another capture when that one
// ends. They are indices into the capture's allocations.
std::vector<std::uint32_t> leaked_blocks(const Leak& leak, const MemoryCapture& capture);

}  // namespace rlinsight::device_memory
