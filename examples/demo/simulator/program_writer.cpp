#include "program_writer.h"

#include <cmath>

#include "costs.h"

namespace rlinsight::sim {
namespace {

// What a stream of noise belongs to.
enum NoiseOf : std::uint8_t { OfTurn = 1, OfRank, OfStep, OfLink };

Nanos times(Nanos time, double factor) { return std::llround(static_cast<double>(time) * factor); }

bool scales(const Scaling& scaling, const Operation& operation, const Turn& turn) {
  switch (scaling.target) {
    case Scaling::Target::Transfers:
      return operation.is_comm();
    case Scaling::Target::Kernel:
      return operation.cuda.find(scaling.text) != std::string_view::npos;
    case Scaling::Target::Operator:
      return operation.host.find(scaling.text) != std::string_view::npos;
    case Scaling::Target::Stage:
      return !operation.is_comm() && turn.stage.name == scaling.text;
    case Scaling::Target::Rank:
      return !operation.is_comm() && turn.rank == scaling.rank;
    default:
      return false;
  }
}

}  // namespace

double Turn::factor_of(FaultKind kind) const {
  double factor = 1;
  for (const Fault& fault : job.faults) {
    if (fault.kind == kind && is_on(fault, job.layout, rank, step)) factor *= fault.factor;
  }
  return factor;
}

ProgramWriter::ProgramWriter(const Turn& turn)
    : turn_(turn),
      seed_(Random(turn.job.seed, {OfTurn, turn.rank, turn.step, turn.stage_number}).next()),
      noise_(seed_, {}),
      repeats_(turn.factor_of(FaultKind::MoreCalls) - 1) {
  const Job& job = turn.job;
  for (Random random :
       {Random(job.seed, {OfRank, turn.rank}), Random(job.seed, {OfStep, turn.rank, turn.step})}) {
    device_pace_ *= random.factor(0.01 * job.noise);
    host_pace_ *= random.factor(0.015 * job.noise);
  }
  device_pace_ *= turn.factor_of(FaultKind::SlowDevice);
  for (const Scaling& scaling : job.scalings) {
    if (scaling.target == Scaling::Target::Host) host_scaling_ *= scaling.factor;
  }
  program_.start = noise_.between(0, job.start_spread);
}

void ProgramWriter::begin(Block block, int micro_batch, int layer) {
  noise_ = Random(seed_, {static_cast<int>(block), micro_batch, layer});
}

void ProgramWriter::open(ScopeKind kind, std::string name) {
  const auto depth = static_cast<int>(open_scopes_.size());
  open_scopes_.push_back(program_.scopes.size());
  program_.scopes.push_back({kind, std::move(name), program_.actions.size(), 0, depth});
}

void ProgramWriter::close() {
  program_.scopes[open_scopes_.back()].last = program_.actions.size() - 1;
  open_scopes_.pop_back();
}

void ProgramWriter::function(const Operation& operation, Nanos about) {
  stall(operation, times(about, host_pace_ * varied(0.2)));
}

void ProgramWriter::stall(const Operation& operation, Nanos length) {
  if (length > 0) add({.operation = &operation, .host_cost = times(length, host_scaling_)});
}

void ProgramWriter::kernel(const Operation& operation, std::int64_t rows) {
  const Size size = size_of(operation, turn_.job, rows);
  const Nanos usual = kernel_time(operation, size, turn_.job.hardware);
  const Action action{.operation = &operation,
                      .size = size,
                      .host_cost = host_cost(1),
                      .device_cost = times(usual, device_pace_ * varied(0.03) * scaling_of(operation))};
  add(action);
  owed_ += repeats_ * static_cast<double>(usual);
  for (int i = 0; i < repeats_ && 2 * owed_ >= static_cast<double>(usual); ++i) {
    add(action);
    owed_ -= static_cast<double>(usual);
  }
}

void ProgramWriter::copy(const Operation& operation, Size size) {
  const Nanos usual = kernel_time(operation, size, turn_.job.hardware);
  add({.operation = &operation,
       .size = size,
       .host_cost = host_cost(1),
       .device_cost = times(usual, varied(0.1) * scaling_of(operation))});
}

int ProgramWriter::collective(const Operation& operation, Role role, Size size, int peer) {
  const Hardware& hardware = turn_.job.hardware;
  const Group group = turn_.job.layout.group_of(role, turn_.rank);
  if (group.size == 1) return kNone;
  const Nanos usual =
      hardware.link_latency + times(wire_time(operation, size, group, hardware), link_pace(role));
  // Unless they are fused, each pair of neighbours has a communicator, and so a stream, of its own.
  const bool goes_back = peer != kNone && peer < turn_.rank && operation.effect != Effect::SendReceive;
  return add({.operation = &operation,
              .size = size,
              .after = last_computed_,
              .peer = peer,
              .stream = static_cast<std::uint8_t>(goes_back ? kStreams - 1 : 1 + static_cast<int>(role)),
              .role = role,
              .end_delay = static_cast<std::int16_t>(noise_.between(0, hardware.end_jitter)),
              .host_cost = host_cost(2),
              .device_cost = times(usual, varied(0.05) * scaling_of(operation))});
}

void ProgramWriter::wait(int collective) {
  if (collective == kNone) return;
  add({.operation = &kWait,
       .after = collective,
       .host_cost = times(turn_.job.hardware.operator_time / 4, host_pace_ * host_scaling_)});
}

Program ProgramWriter::finish(Nanos start) && {
  program_.start += start;
  return std::move(program_);
}

int ProgramWriter::add(Action action) {
  const auto index = static_cast<int>(program_.actions.size());
  if (action.stream == kComputeStream && action.operation->effect != Effect::Function) last_computed_ = index;
  program_.actions.push_back(action);
  return index;
}

Nanos ProgramWriter::host_cost(double operators) {
  return times(turn_.job.hardware.operator_time, operators * host_pace_ * host_scaling_ * varied(0.2));
}

double ProgramWriter::link_pace(Role role) const {
  const Job& job = turn_.job;
  const int group = job.layout.number_of(job.layout.group_of(role, turn_.rank));
  double pace = Random(job.seed, {OfLink, group}).factor(0.03 * job.noise);
  for (const Fault& fault : job.faults) {
    if (fault.kind == FaultKind::SlowLink && fault.role == role &&
        is_on(fault, job.layout, turn_.rank, turn_.step))
      pace *= fault.factor;
  }
  return pace;
}

double ProgramWriter::scaling_of(const Operation& operation) const {
  double factor = 1;
  for (const Scaling& scaling : turn_.job.scalings) {
    if (scales(scaling, operation, turn_)) factor *= scaling.factor;
  }
  return factor;
}

}  // namespace rlinsight::sim
