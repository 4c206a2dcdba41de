#pragma once

#include <cstddef>
#include <string>

#include "rlinsight/model/report.h"

// Both need Report::memory. They only read the report, so pages can be written in parallel.
namespace rlinsight {

// memory.html: all ranks. It links to each MemoryPage::file, and they link back to it, in the same folder.
std::string memory_overview_html(const Report& report);

// The page of Memory::pages[page].
std::string memory_rank_html(const Report& report, std::size_t page);

}  // namespace rlinsight
