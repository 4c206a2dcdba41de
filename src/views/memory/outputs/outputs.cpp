#include "outputs.h"

#include <algorithm>

namespace rlinsight {

ViewResult memory_result(const std::shared_ptr<const Memory>& memory,
                         const std::shared_ptr<const MemoryFindings>& found) {
  std::vector<Output> outputs{
      {"memory.html", "Each rank's peak of device memory, and who holds it.",
       [=](const Report& report) { return memory_overview_html(*memory, *found, report); }}};
  for (std::size_t page = 0; page < memory->pages.size(); ++page) {
    outputs.push_back({memory->pages[page].file, "", [=](const Report& report) {
                         return memory_rank_html(*memory, *found, report, page);
                       }});
  }
  std::vector<UncheckedMetrics> unchecked;
  if (std::ranges::any_of(memory->captures,
                          [](const MemoryCapture& one) { return one.format.starts_with("ascend"); }))
    unchecked.push_back(
        {"memory", {"out_of_memory", "refusals"}, "Ascend's tables do not record refused requests"});
  return {.headline = {"Memory", "memory.html", memory->title, memory->synthetic, memory_headline(*memory)},
          .json = {{"memory", [memory](JsonWriter& json) { write_memory_json(json, *memory); }}},
          .sections = memory_sections(*memory),
          .outputs = std::move(outputs),
          .unchecked = std::move(unchecked)};
}

}  // namespace rlinsight
