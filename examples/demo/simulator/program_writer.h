#pragma once

#include <string>
#include <vector>

#include "job.h"
#include "program.h"
#include "random.h"

namespace rlinsight::sim {

// One rank in one stage of one step.
struct Turn {
  const Job& job;
  const Stage& stage;
  int stage_number = 0;
  int step = 0;
  int rank = 0;

  // The product of the factors of those faults of this kind that are on the rank.
  [[nodiscard]] double factor_of(FaultKind kind) const;
};

// The parts of a stage, each with noise of its own.
enum class Block : std::uint8_t {
  Load,
  Forward,
  Loss,
  Backward,
  GatherForward,
  GatherBackward,
  Reduce,
  Exchange,
  Finish
};

// Turns operations into actions, and gives them their costs: with noise, faults and scalings.
class ProgramWriter {
 public:
  explicit ProgramWriter(const Turn& turn);

  // Restarts the noise. A fault may add or leave out whole blocks, but never a draw within one.
  void begin(Block block, int micro_batch = 0, int layer = 0);

  void open(ScopeKind kind, std::string name);
  void close();

  void function(const Operation& operation, Nanos about);
  void stall(const Operation& operation, Nanos length);  // draws no noise
  void kernel(const Operation& operation, std::int64_t rows);
  void copy(const Operation& operation, Size size);
  // Starts it behind what is on the compute stream, and returns it for wait(). kNone in a group of one.
  int collective(const Operation& operation, Role role, Size size, int peer = kNone);
  void wait(int collective);

  Program finish(Nanos start) &&;

 private:
  int add(Action action);
  double varied(double spread) { return noise_.factor(spread * turn_.job.noise); }
  Nanos host_cost(double operators);
  [[nodiscard]] double link_pace(Role role) const;
  [[nodiscard]] double scaling_of(const Operation& operation) const;

  Turn turn_;
  std::uint64_t seed_;
  Random noise_;
  double device_pace_ = 1;
  double host_pace_ = 1;
  double host_scaling_ = 1;
  double repeats_ = 0;  // of each kernel, on average
  double owed_ = 0;     // the time of repeats that are still to come
  int last_computed_ = kNone;
  std::vector<std::size_t> open_scopes_;
  Program program_;
};

}  // namespace rlinsight::sim
