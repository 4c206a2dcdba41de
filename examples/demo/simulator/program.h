#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "layout.h"
#include "operations.h"
#include "rlinsight/base/time.h"

// What one rank does in one stage. A workload writes it down, and the engine fills in when it happened.
namespace rlinsight::sim {

inline constexpr int kNone = -1;
inline constexpr int kComputeStream = 0;
inline constexpr int kStreams = 7;  // the compute stream, one per role, and one for the previous stage
inline constexpr std::int64_t kElementBytes = 2;

// Of a collective or copy, rows x columns is the larger buffer.
struct Size {
  std::int32_t rows = 1;
  std::int32_t columns = 1;
  std::int32_t inner = 0;

  [[nodiscard]] std::int64_t elements() const { return std::int64_t{rows} * columns; }
  [[nodiscard]] std::int64_t bytes() const { return elements() * kElementBytes; }
};

// One call of the host, and the device op that it launches, if any.
struct Action {
  const Operation* operation = nullptr;
  Size size;
  std::int32_t after = kNone;  // an earlier action on another stream, whose end it waits for
  std::int32_t peer = kNone;   // of a send or receive
  std::uint8_t stream = kComputeStream;
  Role role = Role::World;     // of a collective's group
  std::int16_t end_delay = 0;  // how long after the transfer a collective ends on this rank
  Nanos host_cost = 0;
  Nanos device_cost = 0;  // a collective's transfer is the largest of its members'

  // The engine fills the rest.
  std::int32_t call = kNone;  // an index into the stage's calls
  std::int32_t sequence = 0;  // from 1, in the rank's group; sends and receives of a rank count together
  Interval host;
  Interval launch;  // the runtime's call, which a full queue prolongs
  Interval device;

  // As the profiler numbers it.
  [[nodiscard]] int stream_number() const { return stream == kComputeStream ? 7 : 16 + 4 * stream; }
};

enum class ScopeKind : std::uint8_t { Stage, Annotation, Function };

// A range or Python function around the actions first..last.
struct Scope {
  ScopeKind kind = ScopeKind::Annotation;
  std::string name;
  std::size_t first = 0;
  std::size_t last = 0;
  int depth = 0;
  Interval time;  // filled by the engine
};

struct Program {
  Nanos start = 0;
  std::vector<Action> actions;
  std::vector<Scope> scopes;  // the outer before the inner
};

// One collective, or one exchange of two neighbours.
struct Call {
  struct Part {
    int rank = 0;
    std::size_t action = 0;
  };

  Nanos last_arrival = 0;
  Nanos transfer = 0;
  std::vector<Part> parts;  // by rank
};

}  // namespace rlinsight::sim
