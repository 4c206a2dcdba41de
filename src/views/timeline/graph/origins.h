#pragma once

#include <vector>

#include "graph.h"
#include "layout.h"

// Where the waiting in collectives comes from.
namespace rlinsight {

// Why a rank came later than another.
enum class Origin : std::uint8_t {
  Work,        // its device had more to do than its peer's
  Pipeline,    // likewise, but they are different pipeline stages
  Idle,        // its device had nothing to do
  Transfer,    // its earlier calls took longer
  LateStart,   // its capture began later
  Unprofiled,  // it was held in calls with ranks that were not profiled or matched
};
inline constexpr std::size_t kOrigins = 6;

// How a span kept others waiting, by its own doing.
struct Lateness {
  Nanos behind =
      0;  // how much later than the typical member it reached its calls, where that one stood still
  Nanos by_host = 0;  // how much time its host lost against that member's
  // The exposed waiting of peers, summed over them, that its work caused directly.
  Nanos by_work = 0;
  bool among_profiled = false;  // some members of those calls were not profiled
};

struct Origins {
  std::vector<Lateness> spans;  // parallel to Timeline::spans
  std::vector<Nanos> caused;    // by worker: the exposed waiting of all ranks that began there
  std::vector<Nanos> totals = std::vector<Nanos>(kOrigins);  // of all exposed waiting, by Origin
};

Origins origins_of(const Timeline& timeline, const Graph& graph, const Layout& layout);

}  // namespace rlinsight
