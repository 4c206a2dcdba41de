#include "folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "../folded_notes.h"
#include "../stack_profile.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight {
namespace folded_output {
namespace {

void add_note(std::string& text, std::string_view kind, std::string_view content = {}) {
  text.append(folded_notes::kPrefix).append(kind).append(content).push_back('\n');
}

JsonWriter object_with_labels(const FlameGroup& group) {
  JsonWriter json;
  json.begin_object().key("stage").text(group.stage).key("rank").integer(group.rank);
  if (group.replica) json.key("replica").integer(group.replica);
  return json;
}

std::string frame_of(const FlameFunction& function) {
  std::string frame = printable(function.label());
  std::ranges::replace(frame, ';', ',');
  return frame;
}

// For a frame that would be read back as another function, with or without other notes before it.
void add_function_note(std::string& text, const FlameFunction& function, StackTree& read_back) {
  const std::string frame = frame_of(function);
  const auto is_same = [&](FrameName parts) {
    const FrameName read = read_back.name_of(read_back.function(parts));
    return read.name == function.name && read.file == function.file;
  };
  if (is_same(text_frame(trimmed(frame))) && is_same(stored_frame(trimmed(frame)))) return;
  JsonWriter json;
  json.begin_object().key("frame").text(trimmed(frame));
  json.key("name").text(function.name).key("file").text(function.file);
  add_note(text, folded_notes::kFunction, json.end_object().take());
}

// Numbers the groups that the run has. Empty if there is nothing to tell them apart by.
std::vector<std::size_t> add_group_notes(std::string& text, const Flame& flame) {
  std::vector<bool> used(flame.groups.size());
  bool is_plain = true;
  for (const FlameWeight& weight : flame.weights) {
    used[weight.group] = true;
    is_plain = is_plain && flame.groups[weight.group] == FlameGroup{} && weight.idle + weight.waiting == 0;
  }
  if (is_plain) return {};
  std::vector<std::size_t> ids(used.size());
  std::size_t count = 0;
  for (std::size_t index = 0; index < used.size(); ++index) {
    if (!used[index]) continue;
    ids[index] = count++;
    JsonWriter json = object_with_labels(flame.groups[index]);
    json.key("thread")
        .text(flame.groups[index].thread)
        .key("id")
        .integer(static_cast<std::int64_t>(ids[index]));
    add_note(text, folded_notes::kGroup, json.end_object().take());
  }
  return ids;
}

void add_header(std::string& text, const Flame& flame) {
  if (flame.unit == FlameUnit::Milliseconds) add_note(text, folded_notes::kMicroseconds);
  if (flame.unit == FlameUnit::Bytes) add_note(text, folded_notes::kBytes);
  if (flame.synthetic) add_note(text, folded_notes::kSynthetic);
  if (flame.idle_only) add_note(text, folded_notes::kIdleOnly);
  for (const DeviceTime& one : flame.device_times) {
    JsonWriter json = object_with_labels(one.group);
    json.key("recorded_ns").number(one.recorded).key("waited_ns").number(one.waited);
    add_note(text, folded_notes::kDevice, json.end_object().take());
  }
}

}  // namespace
}  // namespace folded_output

std::string flame_folded(const Flame& flame) {
  using namespace folded_output;
  const bool is_time = flame.unit == FlameUnit::Milliseconds;
  const auto in_file_unit = [is_time](double value) {
    return is_time ? std::round(value * 1e6) / 1e3 : value;
  };
  std::string text;
  add_header(text, flame);
  const std::vector<std::size_t> group_ids = add_group_notes(text, flame);

  StackTree read_back;
  std::vector<bool> is_checked(flame.functions.size());
  // In depth-first order, the text of a node's parent is a prefix of the text of the node before it.
  std::string stack;
  std::vector<std::size_t> lengths(flame.nodes.size());
  for (std::uint32_t index = 0; index < flame.nodes.size(); ++index) {
    const auto [parent, function] = flame.nodes[index];
    stack.resize(parent == FlameNode::kNoParent ? 0 : lengths[parent]);
    if (parent != FlameNode::kNoParent) stack += ';';
    stack += frame_of(flame.functions[function]);
    lengths[index] = stack.size();
    if (!is_checked[function] && flame.functions[function].total > 0)
      add_function_note(text, flame.functions[function], read_back);
    is_checked[function] = true;

    double self = 0;
    std::string parts;
    for (const FlameWeight& one : std::ranges::equal_range(flame.weights, index, {}, &FlameWeight::node)) {
      self += in_file_unit(one.value);
      if (group_ids.empty()) continue;
      fmt::format_to(std::back_inserter(parts), "({},{},{},{})", group_ids[one.group],
                     in_file_unit(one.value), in_file_unit(one.idle), in_file_unit(one.waiting));
    }
    // Several tools read only whole numbers. A stack that rounds to 0 still has its parts.
    const double weight = is_time ? std::round(self) : self;
    if (weight <= 0 && parts.empty()) continue;
    if (!parts.empty()) add_note(text, folded_notes::kParts, parts);
    fmt::format_to(std::back_inserter(text), "{} {:.{}f}\n", stack, weight,
                   weight == std::round(weight) ? 0 : 6);
  }
  return text;
}

}  // namespace rlinsight
