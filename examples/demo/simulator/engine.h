#pragma once

#include <map>
#include <utility>
#include <vector>

#include "job.h"
#include "program.h"

namespace rlinsight::sim {

// Runs programs against each other, one per rank.
//
// A host does its actions in order. It stands still while its queue is full, and until a result that it reads
// has been copied. A device op starts once it is launched, its stream is free, and the op that it waits for
// has ended. A collective then runs until a transfer after its last member has started it.
class Engine {
 public:
  Engine(const Layout& layout, const Hardware& hardware) : layout_(layout), hardware_(hardware) {}

  // Fills in all times. Throws Error if the programs deadlock. Sequence numbers go on from the last run.
  std::vector<Call> run(std::vector<Program>& programs);

 private:
  std::vector<Call> pair_calls(std::vector<Program>& programs);

  Layout layout_;
  Hardware hardware_;
  std::map<std::pair<int, Role>, std::int32_t> sequences_;  // by rank and group
};

}  // namespace rlinsight::sim
