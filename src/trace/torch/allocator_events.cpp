#include "allocator_events.h"

#include <algorithm>
#include <charconv>

#include "../trace_builder.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight {
namespace {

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

// Some devices' addresses use all 64 bits.
std::optional<std::int64_t> high_address(std::string_view text) {
  std::uint64_t address = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), address).ec != std::errc()) return std::nullopt;
  return static_cast<std::int64_t>(address);
}

}  // namespace

bool is_device_memory_event(const TraceEvent& event) {
  if (event.name != "[memory]" || !is_time(event.start)) return false;
  const auto type = find_member(event.args, "\"Device Type\"");
  return type && accelerator_type(parse_integer(type->raw).value_or(0));
}

void AllocatorRecorder::add(const TraceEvent& event) {
  if ((event.name == "[memory]" || event.name == "[OutOfMemory]") && !add_if_valid(event)) ++bad_events_;
}

bool AllocatorRecorder::add_if_valid(const TraceEvent& event) {
  std::optional<std::int64_t> type;
  std::optional<std::int64_t> bytes;
  std::int64_t device = 0;
  AllocatorEvent change{.time = event.start.value_or(0), .thread = id_number(event.tid)};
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
  if (!is_time(event.start)) return false;

  const auto [entry, is_new] = devices_.try_emplace(device);
  DeviceAllocator& allocator = entry->second;
  if (is_new) allocator = {std::string(*accelerator), device};
  if (event.name == "[OutOfMemory]") {
    // A request can be of any size.
    change.bytes = std::max<std::int64_t>(bytes.value_or(0), 0);
    if (!is_size(change.allocated) || !is_size(change.reserved)) change.allocated.reset();
    allocator.out_of_memory.push_back(change);
    return true;
  }
  if (!bytes || *bytes < -kLargestMemory || *bytes > kLargestMemory ||
      !is_size(change.allocated.value_or(0)) || !is_size(change.reserved))
    return false;
  change.bytes = *bytes;
  append_to_large(allocator.events, change);
  return true;
}

void AllocatorRecorder::read_capacities(std::string_view properties) {
  for (const std::string_view device : split(properties, '{')) {
    const auto id = find_member(device, "\"id\"");
    const auto total = find_member(device, "\"totalGlobalMem\"");
    const auto bytes = total ? parse_integer(total->raw) : std::nullopt;
    if (id && bytes > 0 && is_size(bytes)) capacities_[id_number(id->raw)] = bytes.value_or(0);
  }
}

AllocatorLog AllocatorRecorder::finish() {
  AllocatorLog log{.bad_events = bad_events_};
  for (auto& [device, allocator] : devices_) {
    std::ranges::stable_sort(allocator.events, {}, &AllocatorEvent::time);
    if (capacities_.contains(device)) allocator.capacity = capacities_[device];
    log.devices.push_back(std::move(allocator));
  }
  return log;
}

}  // namespace rlinsight
