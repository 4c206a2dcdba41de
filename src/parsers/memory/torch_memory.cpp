// The "[memory]" events of a torch trace. A block's stack is the calls that enclose it on its thread.
#include <charconv>

#include "../trace_builder.h"
#include "readers.h"
#include "rlinsight/base/text.h"

namespace rlinsight::device_memory {
namespace {

struct MemoryEvent {
  Nanos time = 0;
  std::int64_t thread = 0;
  std::optional<std::int64_t> address;
  std::int64_t bytes = 0;  // negative for a free
  std::optional<std::int64_t> allocated;
  std::int64_t reserved = 0;
};

// c10::DeviceType. Nothing for the host, and for tensors without storage.
std::optional<std::string_view> accelerator_type(std::int64_t type) {
  switch (type) {
    case 0:
    case 14:
      return std::nullopt;
    case 1:
      return "CUDA";
    case 6:
      return "HIP";
    case 12:
      return "XPU";
    default:
      return "device";
  }
}

// These only allocate on behalf of the operator that calls them.
bool only_allocates(std::string_view op) { return op.starts_with("aten::empty") || op == "aten::resize_"; }

// Some devices' addresses use all 64 bits.
std::optional<std::int64_t> high_address(std::string_view text) {
  std::uint64_t address = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), address).ec != std::errc()) return std::nullopt;
  return static_cast<std::int64_t>(address);
}

// The oldest traces have no addresses. A free is then taken for that of the latest live block of its size.
class StandInAddresses {
 public:
  std::int64_t of(std::int64_t bytes) {
    std::vector<std::int64_t>& live = live_by_size_[std::abs(bytes)];
    if (bytes > 0) return live.emplace_back(--latest_);
    if (live.empty()) return --latest_;
    const std::int64_t address = live.back();
    live.pop_back();
    return address;
  }

 private:
  std::unordered_map<std::int64_t, std::vector<std::int64_t>> live_by_size_;
  std::int64_t latest_ = 0;
};

class TorchMemoryParser {
 public:
  TorchMemoryParser(Nanos base, Recorder& recorder) : base_(base), recorder_(recorder) {}

  void parse(const InputFile& file) {
    TraceReader reader(file.path, [this](std::string_view key, const JsonValue& value) {
      if (key == "deviceProperties") read_capacities(value.raw);
    });
    for (TraceEvent event; reader.next(event);) {
      if (event.name == "[memory]" || event.name == "[OutOfMemory]") {
        if (!add_memory(event)) ++bad_events_;
      } else if (event.phase == 'X') {
        add_call(event);
      }
    }
    for (auto& [id, thread] : threads_) {
      thread.calls.link();
      thread.owners.resize(events_.empty() ? 0 : thread.calls.size());
    }
    for (auto& [number, memory] : recorder_.devices()) {
      replay(events_[number], memory);
      if (capacities_.contains(number)) memory.capacity = capacities_[number];
    }
    recorder_.add_bad_records(file.relative, bad_events_, "memory event");
  }

 private:
  struct Owner {
    NameId op = 0;
    std::uint32_t stack = 0;  // 0 until it is worked out
  };
  struct Thread {
    CallIndex calls;  // a value is twice the index into call_names_, plus 1 for an operator
    std::vector<Owner> owners;
  };

  void read_capacities(std::string_view list) {
    for (const std::string_view properties : split(list, '{')) {
      const auto id = find_member(properties, "\"id\"");
      const auto total = find_member(properties, "\"totalGlobalMem\"");
      const auto bytes = total ? parse_integer(total->raw) : std::nullopt;
      if (id && bytes > 0 && is_size(bytes)) capacities_[id_number(id->raw)] = bytes.value_or(0);
    }
  }

  void add_call(const TraceEvent& event) {
    const bool is_op = event.category == "cpu_op" || event.category == "Operator";
    if (!is_op && event.category != "python_function" && event.category != "user_annotation") return;
    // Each step has a name of its own, which would split every holder.
    if (!event.start || !event.duration || event.name.starts_with("ProfilerStep#")) return;
    threads_[id_number(event.tid)].calls.add({*event.start, *event.start + *event.duration},
                                             2 * call_names_.intern(event.name) + (is_op ? 1 : 0));
  }

  bool add_memory(const TraceEvent& event) {
    std::optional<std::int64_t> type;
    std::optional<std::int64_t> bytes;
    std::int64_t device = 0;
    MemoryEvent change{.time = event.start.value_or(0), .thread = id_number(event.tid)};
    JsonScanner(event.args).members([&](std::string_view key, const JsonValue& value) {
      const auto number = parse_integer(value.raw);
      if (key == "Device Type") type = number;
      if (key == "Device Id") device = number.value_or(0);
      if (key == "Bytes") bytes = number;
      if (key == "Addr") change.address = number ? number : high_address(value.raw);
      if (key == "Total Allocated") change.allocated = number.value_or(-1);
      if (key == "Total Reserved") change.reserved = number.value_or(-1);
    });
    const auto accelerator = accelerator_type(type.value_or(0));
    if (!accelerator) return type.has_value();
    if (!is_time(event.start) || !is_time(base_ + change.time)) return false;
    DeviceMemory& memory = recorder_.device(*accelerator, device);
    if (event.name == "[OutOfMemory]") {
      memory.out_of_memory.push_back(base_ + change.time);
      return true;
    }
    if (!bytes || *bytes < -kLargestMemory || *bytes > kLargestMemory ||
        !is_size(change.allocated.value_or(0)) || !is_size(change.reserved))
      return false;
    change.bytes = *bytes;
    events_[device].push_back(change);
    return true;
  }

  Owner owner_of(const MemoryEvent& event) {
    Thread& thread = threads_[event.thread];
    std::vector<std::uint32_t> pending;
    std::uint32_t call = thread.calls.at(event.time);
    for (; call != CallIndex::kNone && thread.owners[call].stack == 0; call = thread.calls[call].outer)
      pending.push_back(call);
    Owner owner = call == CallIndex::kNone ? Owner{} : thread.owners[call];
    for (; !pending.empty(); pending.pop_back()) {
      const std::uint32_t value = thread.calls[pending.back()].value;
      const NameId name = recorder_.intern(decode_json_string(call_names_[value / 2]));
      if (value % 2 == 1 && (owner.op == 0 || !only_allocates(recorder_.name(name)))) owner.op = name;
      owner.stack = recorder_.call(owner.stack, name);
      thread.owners[pending.back()] = owner;
    }
    return owner;
  }

  void replay(std::vector<MemoryEvent>& events, DeviceMemory& memory) {
    std::ranges::stable_sort(events, {}, &MemoryEvent::time);
    // Kineto clamps a time before its base to 0. Left there, it would stretch the capture by months.
    const auto timed = std::ranges::upper_bound(events, 0, {}, &MemoryEvent::time);
    const Nanos earliest = timed != events.end() && timed->time > 3600 * kSecond ? timed->time : 0;
    AddressBook book(memory.allocations);
    StandInAddresses stand_ins;
    for (const MemoryEvent& event : events) {
      const Nanos time = book.moment(base_ + std::max(event.time, earliest));
      const std::int64_t address = event.address ? *event.address : stand_ins.of(event.bytes);
      if (event.bytes > 0) {
        const Owner owner = owner_of(event);
        book.allocate(address, {time, kNeverFreed, event.bytes, owner.op, owner.stack});
      }
      if (event.bytes < 0) book.release(address, time, -event.bytes);
      if (event.allocated) memory.levels.push_back({time, *event.allocated, event.reserved});
    }
  }

  Nanos base_;
  Recorder& recorder_;
  NamePool call_names_;  // still escaped
  std::map<std::int64_t, Thread> threads_;
  std::map<std::int64_t, std::vector<MemoryEvent>> events_;  // by device
  std::map<std::int64_t, std::int64_t> capacities_;
  std::uint64_t bad_events_ = 0;
};

// Takes the origin, the stages and the diagnostics from the timeline's parser. Returns the clock's base.
Nanos adopt_timeline(const CaptureSource& source, const ParseOptions& options, Recorder& recorder) {
  const Trace timeline = read_capture(source, options, recorder.trace().file);
  recorder.trace().stages.origin = timeline.origin;
  recorder.trace().stages.role = timeline.role;
  recorder.add(timeline.diagnostics);
  for (const HostRange& range : timeline.ranges) {
    const std::string& name = timeline.names[range.name];
    if (options.stages.is_known(name))
      recorder.add_stage(name, {timeline.base + range.time.start, timeline.base + range.time.end},
                         range.thread);
  }
  return timeline.base;
}

}  // namespace

void read_torch_memory(const CaptureSource& source, const ParseOptions& options, Recorder& recorder) {
  const Nanos base = adopt_timeline(source, options, recorder);
  const auto rank = recorder.trace().stages.origin.rank;
  const auto file = std::ranges::find(source.exports, recorder.trace().file, &InputFile::relative);
  if (file != source.exports.end() && (!rank || options.ranks.contains(*rank)))
    TorchMemoryParser(base, recorder).parse(*file);
}

}  // namespace rlinsight::device_memory
