#pragma once

#include <memory>

#include "../faults.h"
#include "../memory.h"
#include "rlinsight/report/view.h"

namespace rlinsight {

// The view's part of the summaries, and its pages.
ViewResult memory_result(const std::shared_ptr<const Memory>& memory,
                         const std::shared_ptr<const MemoryFindings>& found);

// For summary.json, summary.md and the terminal.
void write_memory_json(JsonWriter& json, const Memory& memory);
std::string memory_headline(const Memory& memory);
std::vector<Section> memory_sections(const Memory& memory);

// memory.html: all ranks. It links to each MemoryPage::file, and they link back to it, in the same folder.
std::string memory_overview_html(const Memory& memory, const MemoryFindings& found, const Report& report);
// The page of Memory::pages[page].
std::string memory_rank_html(const Memory& memory, const MemoryFindings& found, const Report& report,
                             std::size_t page);

}  // namespace rlinsight
