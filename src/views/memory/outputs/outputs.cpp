#include "outputs.h"

namespace rlinsight {

ViewResult memory_result(const std::shared_ptr<const Memory>& memory) {
  std::vector<Output> outputs{{"memory.html", "Each rank's peak of device memory, and who holds it.",
                               [=](const Report& report) { return memory_overview_html(*memory, report); }}};
  for (std::size_t page = 0; page < memory->pages.size(); ++page) {
    outputs.push_back({memory->pages[page].file, "",
                       [=](const Report& report) { return memory_rank_html(*memory, report, page); }});
  }
  return {.headline = {"Memory", "memory.html", memory->title, memory->synthetic, memory_headline(*memory)},
          .json = {{"memory", [memory](JsonWriter& json) { write_memory_json(json, *memory); }}},
          .sections = memory_sections(*memory),
          .outputs = std::move(outputs)};
}

}  // namespace rlinsight
