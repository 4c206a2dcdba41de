#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "invariants.h"
#include "parsed.h"

// The side tables of a trace as lines of text, in which what is absent is left out.
namespace rlinsight::testing {

using Rows = std::vector<std::string>;

inline constexpr TraceNeeds kEveryNeed{.waits = true,
                                       .collectives = true,
                                       .shapes = true,
                                       .devices = true,
                                       .counters = true,
                                       .file_order = true};

// Reads a file or folder of one capture with every need. That must leave the default tables as they are.
inline Trace parse_whole(const std::filesystem::path& path) {
  const StageTable stages;
  const CaptureSource source = find_captures(list_files({path}), 1).sources.at(0);
  std::string file;
  Trace trace = read_capture(source, {stages, some_kernels(), {}, kEveryNeed}, file);
  check_invariants(trace);
  const Trace plain = read_capture(source, {stages, some_kernels()}, file);
  EXPECT_EQ(op_lines(plain), op_lines(trace));
  EXPECT_EQ(range_lines(plain), range_lines(trace));
  EXPECT_EQ(plain.streams.size(), trace.streams.size());
  EXPECT_EQ(plain.extent.interval(), trace.extent.interval());
  EXPECT_TRUE(plain.collectives.empty() && plain.groups.empty() && plain.shapes.empty() &&
              plain.devices.empty() && plain.host_waits.empty() && plain.launches.empty());
  return trace;
}

template <typename Enum>
std::string_view word_for(Enum value, std::string_view words) {
  return split(words, ' ').at(static_cast<std::size_t>(value));
}

inline std::string_view kind_word(CollectiveKind kind) {
  return word_for(kind,
                  "unknown all_reduce all_gather reduce_scatter all_to_all broadcast reduce gather scatter "
                  "barrier send receive send_receive");
}

inline std::string_view type_word(DataType type) {
  return word_for(type,
                  "unknown bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float8 float16 bfloat16 "
                  "float32 float64 complex64 complex128");
}

template <typename Number>
std::string if_known(std::string_view label, const std::optional<Number>& number) {
  return number ? fmt::format(" {}={}", label, *number) : "";
}

inline Rows collective_rows(const Trace& trace) {
  Rows rows;
  for (const Collective& one : trace.collectives) {
    const CollectiveCall& call = one.call;
    std::string row = fmt::format("{} {}", one.time.start, kind_word(call.kind));
    if (one.thread) row += fmt::format(" thread={}", trace.threads[*one.thread].thread);
    if (call.type != DataType::Unknown) row += fmt::format(" {}", type_word(call.type));
    if (call.group) row += fmt::format(" group={}", trace.groups[*call.group].name);
    row += if_known("of", call.group_size) + if_known("in", call.input_bytes) +
           if_known("out", call.output_bytes);
    row += if_known(call.sequence_starts_with_capture ? "nth" : "seq", call.sequence);
    rows.push_back(row + if_known("id", call.shared_id) + if_known("peer", call.peer) +
                   if_known("place", call.peer_in_group) + if_known("least", call.least_group_size) +
                   if_known("transit", call.transit));
  }
  return rows;
}

inline Rows group_rows(const Trace& trace) {
  Rows rows;
  for (const ProcessGroup& group : trace.groups) {
    rows.push_back(fmt::format("{}/{}{} [{}]", group.name, group.description, if_known("of", group.size),
                               fmt::join(group.ranks.all(), ",")));
  }
  return rows;
}

inline std::string call_text(const Trace& trace, HostOpId call) {
  return fmt::format("{}@{}", trace.names[trace.host_ops[call].name], trace.host_ops[call].time.start);
}

// " on=0:7" for stream 7 of device 0, with a star if that stream has ops.
inline std::string stream_text(const Trace& trace, const std::optional<StreamRef>& stream) {
  if (!stream) return "";
  if (stream->id) {
    EXPECT_EQ(trace.streams[*stream->id].name, fmt::format("stream {}", stream->number));
    EXPECT_EQ(trace.streams[*stream->id].device, stream->device);
  }
  return fmt::format(" on={}:{}{}", stream->device ? std::to_string(*stream->device) : "?", stream->number,
                     stream->id ? "*" : "");
}

// Event records, then stream waits, then host waits.
inline Rows wait_rows(const Trace& trace) {
  const auto event_text = [&](OptionalId<EventRecordId> event) {
    return event ? " for=" + call_text(trace, trace.event_records[*event].call) : "";
  };
  Rows rows;
  for (const EventRecord& record : trace.event_records) {
    rows.push_back("record " + call_text(trace, record.call) + stream_text(trace, record.stream) +
                   if_known("reached", record.reached));
  }
  for (const StreamWait& wait : trace.stream_waits) {
    rows.push_back("stall " + call_text(trace, wait.call) + stream_text(trace, wait.stream) +
                   event_text(wait.event));
  }
  for (const HostWait& wait : trace.host_waits) {
    rows.push_back(fmt::format("{} {}{}{}{}{}", word_for(wait.kind, "device stream event copy"),
                               call_text(trace, wait.call), if_known("device", wait.device),
                               stream_text(trace, wait.stream), event_text(wait.event),
                               wait.copy ? fmt::format(" copy@{}", trace.ops[*wait.copy].time.start) : ""));
  }
  return rows;
}

// "float32[8,32]/[32,1]" with its strides, "TensorList[][1,2][3]" or "Scalar[]=1".
inline std::string operands_text(const std::vector<Operand>& operands) {
  Rows texts;
  for (const Operand& one : operands) {
    std::string text =
        fmt::format("{}[{}]", one.type == DataType::Unknown ? one.type_name : type_word(one.type),
                    fmt::join(one.dims, ","));
    for (const Dims& tensor : one.tensors) text += fmt::format("[{}]", fmt::join(tensor, ","));
    if (!one.strides.empty()) text += fmt::format("/[{}]", fmt::join(one.strides, ","));
    texts.push_back(one.value.empty() ? text : text.append("=").append(one.value));
  }
  return joined(texts, " ");
}

// Of host ops, then device ops, then ranges.
inline Rows shape_rows(const Trace& trace) {
  Rows rows;
  const auto add = [&](const auto& events, const auto& shapes) {
    for (const auto id : shapes.ids()) {
      if (!shapes[id]) continue;
      const Shape& shape = trace.shapes[*shapes[id]];
      rows.push_back(fmt::format("{}: {}{}{}", split(trace.names[events[id].name], ',').front(),
                                 operands_text(shape.inputs), shape.outputs.empty() ? "" : " -> ",
                                 operands_text(shape.outputs)));
    }
  };
  add(trace.host_ops, trace.host_op_shapes);
  add(trace.ops, trace.device_op_shapes);
  add(trace.ranges, trace.range_shapes);
  return rows;
}

inline Rows device_name_rows(const Trace& trace) {
  Rows rows;
  for (const DeviceName& one : trace.devices)
    rows.push_back(fmt::format("{}/{} {}", one.process, one.device, one.name));
  return rows;
}

}  // namespace rlinsight::testing
