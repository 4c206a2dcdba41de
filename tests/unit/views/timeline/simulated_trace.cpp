#include "simulated_trace.h"

#include <fmt/format.h>

#include "rlinsight/base/parallel.h"
#include "rlinsight/trace/format.h"
#include "simulator/events.h"
#include "support/planted_capture.h"
#include "trace/collective_kinds.h"
#include "trace/trace_builder.h"
#include "views/timeline/diagnosis/diagnose.h"
#include "views/timeline/make_digest.h"
#include "views/timeline/timeline_builder.h"

namespace rlinsight::testing {
namespace {

Shape shape_of(const sim::Action& action) {
  Shape shape;
  for (Dims& dims : sim::operands_of(action))
    shape.inputs.push_back({"c10::BFloat16", DataType::BFloat16, std::move(dims)});
  return shape;
}

template <typename Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

// Feeds the parsers' own builder, so that launches, waits and collectives are joined as in a real run.
class CaptureFeeder {
 public:
  CaptureFeeder(const sim::Job& job, const sim::Conditions& conditions, const sim::Capture& capture)
      : layout_(job.layout),
        conditions_(conditions),
        capture_(capture),
        builder_("simulated",
                 {verl_stages(),
                  kernels_,
                  {},
                  {.host_ops = true, .launches = true, .waits = true, .collectives = true, .shapes = true}}) {
  }

  Trace feed() && {
    builder_.trace().origin = {.rank = capture_.rank,
                               .world_size = layout_.ranks(),
                               .step = capture_.step,
                               .pid = thread_number(),
                               .host = fmt::format("node{}", capture_.host),
                               .names_step = true,
                               .synthetic = true};
    builder_.trace().role = "train";
    if (conditions_.arguments >= sim::Arguments::Groups) add_groups();
    for (const sim::Scope& scope : capture_.scopes) add_scope(scope);
    for (const sim::Action& action : capture_.actions) {
      ++link_;
      if (conditions_.host) add_host_events(action);
      if (action.operation->launches()) add_device_op(action);
    }
    return builder_.finish();
  }

 private:
  [[nodiscard]] std::int64_t thread_number() const { return 41'000 + capture_.rank; }

  void add_groups() {
    for (const sim::Group& group : layout_.groups_of(capture_.rank)) {
      CollectiveRecorder& collectives = *builder_.collectives();
      const GroupId id = collectives.group(std::to_string(layout_.number_of(group)));
      group_ids_.at(static_cast<std::size_t>(group.role)) = id;
      if (conditions_.group_descriptions || group.role == sim::Role::World)
        collectives[id].description = sim::torch_description(group.role);
      collectives[id].size = group.size;
      collectives.set_evenly_spaced_ranks(id, group.first, group.stride);
    }
  }

  void add_range(std::string_view name, Interval time) {
    builder_.trace().ranges.push_back(
        {time, builder_.intern(name), TraceBuilder::kDefaultDomain, 0, thread_number()});
    builder_.trace().extent.add(time);
  }

  void add_host_op(std::string_view name, Interval time, HostOpKind kind, HostRecorder::LinkId link = {}) {
    if (kind == HostOpKind::Python && !(conditions_.python && conditions_.host)) return;
    if (!thread_) thread_ = builder_.host()->thread(0, thread_number());
    builder_.host()->add_op(time, builder_.intern(name), *thread_, kind, link);
    builder_.trace().extent.add(time);
  }

  void add_scope(const sim::Scope& scope) {
    if (scope.kind == sim::ScopeKind::Function)
      return add_host_op(scope.name, scope.time, HostOpKind::Python);
    add_range(scope.name, scope.time);
  }

  void add_host_events(const sim::Action& action) {
    using enum sim::HostEventKind;
    for (const auto& [kind, name, time, order] : sim::HostEvents(action)) {
      if (kind == Function) add_host_op(name, time, HostOpKind::Python);
      if (kind == Operator || kind == Arguments) add_host_op(name, time, HostOpKind::Operator);
      if (kind == Operator && conditions_.shapes && action.operation->launches()) add_shape(action);
      if (kind == Annotation) add_range(name, time);
      if (kind == Launch) add_host_op(name, time, HostOpKind::Runtime, link_);
      if (kind == Runtime) add_host_op(name, time, HostOpKind::Runtime);
    }
  }

  void add_shape(const sim::Action& action) {
    ShapeRecorder& shapes = *builder_.shapes();
    const bool is_attention = action.operation->effect == sim::Effect::Attention;
    shapes.describe_last_host_op(
        shapes.intern({bytes_of(action.size), bytes_of(is_attention)}, [&] { return shape_of(action); }));
  }

  void add_device_op(const sim::Action& action) {
    const sim::Operation& operation = *action.operation;
    const WorkKind local = operation.is_copy() ? WorkKind::Copy : WorkKind::Compute;
    builder_.add_op(action.device, builder_.intern(operation.cuda),
                    builder_.stream(0, capture_.rank % conditions_.ranks_per_host, action.stream_number()),
                    operation.is_comm() ? WorkKind::Comm : local);
    builder_.launches()->link_last_device_op(link_);
    builder_.trace().extent.add(action.device);
    if (operation.collective.empty() || conditions_.arguments == sim::Arguments::None) return;
    builder_.collectives()->describe_op(builder_.collectives()->last_op(), arguments_of(action));
  }

  [[nodiscard]] CollectiveCall arguments_of(const sim::Action& action) {
    const sim::Group group = layout_.group_of(action.role, capture_.rank);
    const sim::Elements elements = sim::elements_of(action, group);
    const auto [known, is_new] = kinds_.try_emplace(action.operation);
    if (is_new) known->second = kind_of_call(action.operation->collective);
    CollectiveCall call{.kind = known->second, .type = DataType::BFloat16, .group_size = group.size};
    if (call.kind != CollectiveKind::Receive) call.input_bytes = elements.in * sim::kElementBytes;
    if (call.kind != CollectiveKind::Send) call.output_bytes = elements.out * sim::kElementBytes;
    if (conditions_.arguments >= sim::Arguments::Groups) {
      call.group = group_ids_.at(static_cast<std::size_t>(action.role));
      if (action.peer != sim::kNone) call.peer = action.peer;
    }
    if (conditions_.arguments >= sim::Arguments::Sequence) call.sequence = action.sequence;
    if (conditions_.arguments >= sim::Arguments::SharedId && action.peer == sim::kNone)
      call.shared_id = sim::shared_id(layout_.number_of(group), action.sequence);
    return call;
  }

  const sim::Layout& layout_;
  const sim::Conditions& conditions_;
  const sim::Capture& capture_;
  KernelTable kernels_;
  TraceBuilder builder_;
  std::optional<ThreadId> thread_;
  std::array<OptionalId<GroupId>, sim::kRoles.size()> group_ids_;
  std::map<const sim::Operation*, CollectiveKind> kinds_;
  std::int64_t link_ = 0;
};

}  // namespace

Trace simulated_trace(const sim::Job& job, const sim::Conditions& conditions, const sim::Capture& capture) {
  return CaptureFeeder(job, conditions, capture).feed();
}

TimelineResult diagnose_captures(const sim::Job& job, const sim::Conditions& conditions,
                                 const std::vector<sim::Capture>& captures,
                                 std::span<const Scenario> scenarios, RootResources root) {
  const TraceFormat& format = *find_trace_format("torch");
  TimelineBuilder builder(root.heap_bytes);
  for (const sim::Capture& capture : captures) {
    Digest digest = make_digest(simulated_trace(job, conditions, capture), verl_stages(), {}, {}, scenarios);
    digest.capture.file = fmt::format("rank{:04}_step{:04}.json", capture.rank, capture.step);
    digest.capture.format = format.name;
    digest.has_step_ranges = format.has_step_ranges;
    digest.base_period = format.base_period;
    builder.add(std::move(digest));
  }
  Diagnostics diagnostics;
  TimelineResult result{builder.finish(verl_stages(), {}, diagnostics).value_or(Timeline{})};
  parallel_for(1, root.jobs, [&](std::size_t /*only*/) {
    result.diagnosis =
        diagnose_timeline(result.timeline, diagnostics, true, {scenarios, &verl_stages(), root.jobs});
  });
  return result;
}

}  // namespace rlinsight::testing
