#pragma once

#include <string_view>
#include <vector>

#include "../memory.h"
#include "rlinsight/io/json_writer.h"

// What both memory pages write, as members of an open JSON object. web/figures.ts has the shapes.
namespace rlinsight::memory_page {

template <typename Items, typename Write>
void write_objects(JsonWriter& json, std::string_view key, const Items& items, Write write_members) {
  json.key(key).begin_array();
  for (const auto& item : items) {
    json.begin_object();
    write_members(item);
    json.end_object();
  }
  json.end_array();
}

// Pages count time from the start of a capture, because their numbers cannot hold epoch nanoseconds.
inline Nanos since_start(const MemoryCapture& capture, Nanos time) {
  return static_cast<Nanos>(static_cast<std::uint64_t>(time) -
                            static_cast<std::uint64_t>(capture.time.start));
}

void write_stages(JsonWriter& json, const Memory& memory);
void write_page_figures(JsonWriter& json, const MemoryPage& page);
void write_capture_figures(JsonWriter& json, const Memory& memory, std::uint32_t index);

}  // namespace rlinsight::memory_page
