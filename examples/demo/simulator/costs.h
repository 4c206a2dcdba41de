#pragma once

#include <span>

#include "job.h"
#include "program.h"

// How large an operation is, and how long it takes without noise or faults.
namespace rlinsight::sim {

Size size_of(const Operation& operation, const Job& job, std::int64_t rows);
Nanos kernel_time(const Operation& operation, Size size, const Hardware& hardware);
// Without the link's latency.
Nanos wire_time(const Operation& operation, Size size, const Group& group, const Hardware& hardware);

std::span<const Operation> forward_layer(const Stage& stage);
std::span<const Operation> backward_layer(const Stage& stage);  // empty unless it is an update
// The kernels of one micro-batch on one rank.
Nanos micro_batch_time(const Job& job, const Stage& stage);

}  // namespace rlinsight::sim
