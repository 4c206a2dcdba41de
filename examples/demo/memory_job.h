#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "options.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/time.h"

// The device memory of a synthetic verl job: what each process allocates, where, and for how long.
namespace rlinsight::demo::memory {

// What the leaking rank adds to its memory in each step.
inline constexpr std::int64_t kLeakPerStep = 384 * kMebibyte;

struct Frame {
  std::string_view file;
  int line = 0;
  std::string_view function;
};

// A place in the code that allocates.
struct Site {
  std::string_view op;
  std::vector<Frame> frames;  // innermost first
};
const std::vector<Site>& sites();

struct Level {
  Nanos time = 0;
  std::int64_t allocated = 0;
  std::int64_t reserved = 0;
};

struct Block {
  std::int64_t size = 0;
  std::size_t site = 0;
  Level start;
  Level end;  // its time is 0 if it is never freed
};

struct Event {
  std::size_t block = 0;
  bool frees = false;
};

struct Range {
  std::string name;
  Interval time;
};

// One process through all steps.
struct History {
  Level before;
  std::vector<Block> blocks;
  std::vector<Event> events;  // by time
  std::vector<Range> stages;
  std::vector<std::size_t> step_ends;  // how many events there are by the end of each step

  [[nodiscard]] const Level& level(const Event& event) const {
    return event.frees ? blocks[event.block].end : blocks[event.block].start;
  }
};

History simulate_trainer(const Options& options, int rank, bool leaks);
History simulate_rollout(const Options& options, int replica, int rank);

}  // namespace rlinsight::demo::memory
