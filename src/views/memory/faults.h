#pragma once

#include <optional>
#include <vector>

#include "growth.h"
#include "memory.h"
#include "rlinsight/report/finding.h"

// The findings about memory, and where the pages show the evidence for each.
namespace rlinsight {

enum class MemoryRule : std::uint8_t { OutOfMemory, NearlyFull, Leak, UnusedReserve, AbovePeers };

// The moment that shows a fault.
struct MemoryEvidence {
  std::uint32_t capture = 0;  // index into Memory::captures
  Nanos time = 0;
  std::optional<device_memory::Leak> leak;
  std::optional<std::int64_t> median_peak;  // of the peers, for a rank above them
};

// One rule that one page breaks.
struct MemoryFault {
  MemoryRule rule = MemoryRule::OutOfMemory;
  std::uint32_t page = 0;  // index into Memory::pages
  Finding words;           // as that page tells it
  MemoryEvidence evidence;
  std::size_t finding = 0;  // the one that describes or counts it; index into MemoryFindings::findings
  bool is_worst = false;    // of its rule, so the finding describes it
};

struct MemoryFindings {
  std::vector<Finding> findings;    // a fault that many ranks share is one finding, about the worst of them
  std::vector<MemoryFault> faults;  // by rule, then by page
};

MemoryFindings memory_findings(const Memory& memory);

}  // namespace rlinsight
