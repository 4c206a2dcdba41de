#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "layout.h"
#include "rlinsight/base/time.h"

// What to simulate. The noise of an op depends on the seed and on its place in the model, and never on the
// faults or scalings. So a second run without one of them tells what that one cost.
namespace rlinsight::sim {

enum class StageKind : std::uint8_t {
  Inference,  // forward passes
  Update,     // forward and backward passes, then the optimizer
  Generate,   // decoding; its micro-batches are the steps of the decoder
  Meeting,    // a tiny all-reduce of all ranks per micro-batch, in no range
};

struct Stage {
  std::string name;
  StageKind kind = StageKind::Update;
  int micro_batches = 2;
  int layers = 2;              // of each pipeline stage
  int layer_kernels = 6;       // fewer cut each layer short
  std::int64_t tokens = 8192;  // in a micro-batch
};

enum class Sharding : std::uint8_t {
  Ddp,   // an all-reduce per layer, beside the last backward pass
  Fsdp,  // an all-gather one layer ahead, and a reduce-scatter after each backward layer
};

// Each makes something take `Fault::factor` times as long.
enum class FaultKind : std::uint8_t {
  SlowDevice,         // the kernels of the rank
  MoreTokens,         // the micro-batches of all ranks that share the rank's data
  MoreCalls,          // the rank repeats kernels
  HostStall,          // the rank's host stops before each micro-batch, in kStalledFunction
  GarbageCollection,  // likewise, in Python's collector
  SlowLink,           // the transfers of the rank's group of `Fault::role`
  HeavyStage,         // the rank's pipeline stage has more layers
  Uneven,             // as MoreTokens, but it moves on to the next replica in each step
};

struct Fault {
  FaultKind kind = FaultKind::SlowDevice;
  int rank = 0;
  double factor = 1.5;
  Role role = Role::Data;

  [[nodiscard]] bool makes_straggler() const {
    return kind != FaultKind::SlowLink && kind != FaultKind::HeavyStage && kind != FaultKind::Uneven;
  }
};

// A "what if": it multiplies durations, and changes nothing else.
struct Scaling {
  enum class Target : std::uint8_t {
    Transfers,
    Host,
    Kernel,    // whose CUDA name contains `text`
    Operator,  // the device ops of one whose name contains `text`
    Stage,     // the compute and copies of the stage named `text`
    Rank,      // those of `rank`
  };

  Target target = Target::Transfers;
  double factor = 1;
  std::string text;
  int rank = 0;
};

struct Hardware {
  double flops_per_nano = 600'000;
  double memory_bytes_per_nano = 2000;
  double copy_bytes_per_nano = 24;
  double tensor_bytes_per_nano = 200;  // bus bandwidth within a tensor group
  double network_bytes_per_nano = 100;
  Nanos link_latency = 15 * kMicrosecond;
  Nanos end_jitter = 4 * kMicrosecond;      // of the members of a collective; at most 32 us
  Nanos operator_time = 20 * kMicrosecond;  // on the host; where kernels are shorter, the job is launch-bound
  Nanos launch_latency = 3 * kMicrosecond;  // from the return of a launch to its kernel, and back from a wait
  Nanos kernel_gap = kMicrosecond;          // between ops that follow or wait for each other
  int queue_depth = 1024;                   // a launch blocks while this many ops are unfinished
};

struct Job {
  std::uint64_t seed = 1;
  Layout layout;
  Sharding sharding = Sharding::Fsdp;
  bool fused_sends = false;         // a send and a receive are one kernel, without arguments
  bool syncs_micro_batches = true;  // each forward pass ends in loss.item()
  std::int64_t hidden = 4096;
  std::vector<Stage> stages;
  int steps = 3;
  Nanos start_spread = 200 * kMicrosecond;  // the driver's call reaches the ranks this far apart
  Nanos stage_gap = kMillisecond;           // from the last rank's return to the driver's next call
  double noise = 1;  // at 1, a kernel varies by 3%, and a device, its step and a token count by 1% each
  Hardware hardware;
  std::vector<Fault> faults;
  std::vector<Scaling> scalings;
};

// The ranks that the fault is on, in order. For Uneven, those of the given step.
std::vector<int> ranks_with(const Fault& fault, const Layout& layout, int step = 1);
bool is_on(const Fault& fault, const Layout& layout, int rank, int step);

}  // namespace rlinsight::sim
