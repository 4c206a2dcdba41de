#include "costs.h"

#include <algorithm>
#include <cmath>

namespace rlinsight::sim {
namespace {

constexpr Nanos kShortestKernel = 2 * kMicrosecond;
constexpr double kSequenceLength = 4096;

std::span<const Operation> cut_layer(const Layer& layer, const Stage& stage) {
  return std::span(layer).first(std::min(layer.size(), static_cast<std::size_t>(stage.layer_kernels)));
}

}  // namespace

Size size_of(const Operation& operation, const Job& job, std::int64_t rows) {
  const auto width = [&](int shares) {
    return static_cast<std::int32_t>(shares == 0 ? job.hidden : job.hidden * shares / job.layout.tensor);
  };
  return {static_cast<std::int32_t>(rows), width(operation.columns),
          operation.effect == Effect::Matmul ? width(operation.inner) : 0};
}

Nanos kernel_time(const Operation& operation, Size size, const Hardware& hardware) {
  const auto elements = static_cast<double>(size.elements());
  const auto bytes = static_cast<double>(size.bytes());
  double time = 2 * bytes / hardware.memory_bytes_per_nano;
  if (operation.is_copy()) time = bytes / hardware.copy_bytes_per_nano;
  if (operation.effect == Effect::Matmul) time = 2 * elements * size.inner / hardware.flops_per_nano;
  if (operation.effect == Effect::Attention)
    time = 2 * elements * kSequenceLength * operation.inner / hardware.flops_per_nano;
  return kShortestKernel + std::llround(time);
}

Nanos wire_time(const Operation& operation, Size size, const Group& group, const Hardware& hardware) {
  double passes = operation.is_pairwise() ? 1 : static_cast<double>(group.size - 1) / group.size;
  if (operation.effect == Effect::AllReduce) passes *= 2;
  const double bandwidth =
      group.role == Role::Tensor ? hardware.tensor_bytes_per_nano : hardware.network_bytes_per_nano;
  return std::llround(passes * static_cast<double>(size.bytes()) / bandwidth);
}

std::span<const Operation> forward_layer(const Stage& stage) {
  return cut_layer(stage.kind == StageKind::Generate ? kDecodeLayer : kForwardLayer, stage);
}

std::span<const Operation> backward_layer(const Stage& stage) {
  return stage.kind == StageKind::Update ? cut_layer(kBackwardLayer, stage) : std::span<const Operation>();
}

Nanos micro_batch_time(const Job& job, const Stage& stage) {
  Nanos time = 0;
  for (const auto layer : {forward_layer(stage), backward_layer(stage)}) {
    for (const Operation& operation : layer)
      time += kernel_time(operation, size_of(operation, job, stage.tokens), job.hardware);
  }
  return time * stage.layers;
}

}  // namespace rlinsight::sim
