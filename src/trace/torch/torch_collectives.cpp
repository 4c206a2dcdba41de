#include <algorithm>
#include <charconv>

#include "../collective_kinds.h"
#include "../json_lists.h"
#include "rlinsight/base/text.h"
#include "torch_args.h"

namespace rlinsight {
namespace {

std::optional<std::int64_t> count_in(const JsonValue& value) {
  const auto number = parse_integer(value.raw);
  return number >= 0 ? number : std::nullopt;
}

std::optional<std::uint64_t> unsigned_in(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::string_view> collective_name_in(std::string_view args) {
  const auto name = find_member(args, "\"Collective name\"");
  // Waiting for a collective is recorded like one.
  return name && name->raw != "wait" ? std::optional(name->raw) : std::nullopt;
}

// As a call's arguments or an entry of pg_config give it.
struct GroupFields {
  std::string_view name;
  std::string_view description;
  std::string_view ranks;
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> first_rank;
  std::optional<std::int64_t> stride;
};

// torch cuts a list of more than 30 ranks, and for some groups writes an empty one.
std::vector<std::int64_t> whole_rank_list(const GroupFields& fields) {
  std::vector<std::int64_t> ranks = integers_of(fields.ranks);
  if (fields.size && fields.size != std::ssize(ranks)) ranks.clear();
  return ranks;
}

OptionalId<GroupId> add_torch_group(const GroupFields& fields, CollectiveRecorder& collectives) {
  if (fields.name.empty()) {
    const std::vector<std::int64_t> ranks = whole_rank_list(fields);
    return ranks.empty() ? OptionalId<GroupId>() : collectives.unnamed_group(ranks);
  }
  const GroupId id = collectives.group(decode_json_string(fields.name));
  ProcessGroup& group = collectives[id];
  if (group.description.empty() && fields.description != "undefined")
    group.description = decode_json_string(fields.description);
  if (!group.ranks.empty()) return id;
  group.ranks = RankList(whole_rank_list(fields));
  if (!group.ranks.empty()) {
    group.size = group.ranks.size();
  } else if (fields.size > 0) {
    group.size = fields.size;
  }
  // The stride is there only if the ranks are evenly spaced.
  if (fields.first_rank && fields.stride > 0)
    collectives.set_evenly_spaced_ranks(id, *fields.first_rank, *fields.stride);
  return id;
}

void read_group_arg(std::string_view key, const JsonValue& value, GroupFields& group) {
  if (key == "Process Group Name") group.name = value.raw;
  if (key == "Process Group Description") group.description = value.raw;
  if (key == "Process Group Ranks") group.ranks = value.raw;
  if (key == "Group size") group.size = count_in(value);
  if (key == "Global rank start") group.first_rank = count_in(value);
  if (key == "Global rank stride") group.stride = count_in(value);
}

std::optional<std::int64_t> tensor_bytes(const Operand& tensor) {
  std::int64_t elements = 1;
  for (const std::int64_t extent : tensor.dims) {
    if (__builtin_mul_overflow(elements, extent, &elements)) return std::nullopt;
  }
  return size_in_bytes(elements, tensor.type);
}

// With record_shapes, an annotation has the tensor that the call sends, or for a receive, fills.
CollectiveCall call_in_annotation(const TraceEvent& event) {
  using enum CollectiveKind;
  CollectiveCall call{.kind = kind_of_call(event.name.substr(0, event.name.find(' ')))};
  const Shape shape = parse_torch_shape(event.args);
  if (shape.inputs.size() != 1 || call.kind == Unknown || call.kind == Barrier) return call;
  call.type = shape.inputs.front().type;
  const auto bytes = tensor_bytes(shape.inputs.front());
  if (call.kind == ReduceScatter || call.kind == Scatter || call.kind == AllToAll) {
    call.input_bytes = bytes;
  } else {
    set_size_per_rank(call, bytes);
  }
  return call;
}

}  // namespace

bool names_collective(std::string_view args) { return collective_name_in(args).has_value(); }

std::optional<CollectiveCall> read_collective_args(std::string_view args, CollectiveRecorder& collectives) {
  const auto name = collective_name_in(args);
  if (!name) return std::nullopt;
  CollectiveCall call{.kind = kind_of_call(*name)};
  GroupFields group;
  std::optional<std::int64_t> inputs;
  std::optional<std::int64_t> outputs;
  JsonScanner(args).members([&](std::string_view key, const JsonValue& value) {
    read_group_arg(key, value, group);
    if (key == "In msg nelems") inputs = count_in(value);
    if (key == "Out msg nelems") outputs = count_in(value);
    if (key == "dtype") call.type = data_type_named(value.raw);
    if (key == "Seq") call.sequence = count_in(value);
    if (key == "Comms Id") call.shared_id = unsigned_in(value.raw);
    if (key == "Src Rank" || key == "Dst Rank") call.peer = count_in(value);
  });
  call.group = add_torch_group(group, collectives);
  if (group.size > 0) call.group_size = group.size;
  // Both counts of a send or receive are those of its one tensor.
  if (call.kind != CollectiveKind::Receive) call.input_bytes = size_in_bytes(inputs, call.type);
  if (call.kind != CollectiveKind::Send) call.output_bytes = size_in_bytes(outputs, call.type);
  return call;
}

void read_torch_collective(const TraceEvent& event, std::int64_t process, Interval time,
                           CollectiveRecorder& collectives) {
  using Source = CollectiveRecorder::Source;
  const auto host_call = [&](const CollectiveCall& call) {
    return CollectiveRecorder::HostCall{process, id_number(event.tid), time, call};
  };
  if (event.name == "record_param_comms") {
    if (const auto call = read_collective_args(event.args, collectives))
      collectives.add_caller(Source::Arguments, host_call(*call));
  } else if (event.name.starts_with("nccl:")) {
    collectives.add_caller(Source::Annotation, host_call(call_in_annotation(event)));
  } else if (event.name.starts_with("gloo:")) {
    collectives.add_on_host(host_call(call_in_annotation(event)));
  }
}

void read_torch_groups(std::string_view distributed_info, CollectiveRecorder& collectives) {
  const auto config = find_member(distributed_info, "\"pg_config\"");
  if (!config) return;
  for (const JsonValue& entry : elements_of(config->raw)) {
    GroupFields group;
    JsonScanner(entry.raw).members([&](std::string_view key, const JsonValue& value) {
      if (key == "pg_name") group.name = value.raw;
      if (key == "pg_desc") group.description = value.raw;
      if (key == "pg_size") group.size = count_in(value);
      if (key == "ranks") group.ranks = value.raw;
    });
    add_torch_group(group, collectives);
  }
}

// A group as large as the world has all of its ranks.
void fill_world_groups(const Trace& trace, CollectiveRecorder& collectives) {
  for (const GroupId id : trace.groups.ids()) {
    if (trace.groups[id].size == trace.origin.world_size) collectives.set_evenly_spaced_ranks(id, 0, 1);
  }
}

}  // namespace rlinsight
