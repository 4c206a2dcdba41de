#include "stored_notes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "../folded_notes.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight::stacks {

bool StoredNotes::take(std::string_view line) {
  if (!line.starts_with(folded_notes::kPrefix)) return false;
  any_ = true;
  const std::string_view note = line.substr(folded_notes::kPrefix.size());
  if (note == folded_notes::kMicroseconds) unit_ = FlameUnit::Milliseconds;
  if (note == folded_notes::kBytes) unit_ = FlameUnit::Bytes;
  if (note == folded_notes::kSynthetic) recorder_.profile().synthetic = true;
  if (note == folded_notes::kIdleOnly) recorder_.profile().idle_only = true;
  if (note.starts_with(folded_notes::kParts)) read_parts(note.substr(folded_notes::kParts.size()));
  if (note.ends_with('}') && contains(note, "{")) read_object(note);
  return true;
}

void StoredNotes::read_object(std::string_view note) {
  std::map<std::string_view, std::string_view> members;
  JsonScanner(note.substr(note.find('{'))).members([&](std::string_view key, const JsonValue& value) {
    members[key] = value.raw;
  });
  const auto text = [&](std::string_view key) { return decode_json_string(members[key]); };
  const FlameGroup group{text("stage"), parse_integer(members["rank"]), text("thread"),
                         parse_integer(members["replica"])};
  StackProfile& profile = recorder_.profile();
  if (const auto id = parse_integer(members["id"]); id && note.starts_with(folded_notes::kGroup))
    groups_[*id] = recorder_.stored_group(group);
  if (note.starts_with(folded_notes::kFunction))
    functions_[text("frame")] = profile.tree.copied_function({text("name"), text("file")});
  const auto recorded = parse_weight(members["recorded_ns"]);
  const auto waited = parse_weight(members["waited_ns"]);
  if (note.starts_with(folded_notes::kDevice) && recorded && waited && *waited <= *recorded)
    profile.device_times.push_back({recorder_.with_path_labels(group), *recorded, *waited});
}

void StoredNotes::read_parts(std::string_view text) {
  parts_.clear();
  for (const std::string_view part : split(text, ')')) {
    if (!part.starts_with('(')) continue;
    const std::vector<std::string_view> fields = split(part.substr(1), ',');
    const auto group = groups_.find(fields.size() < 4 ? -1 : parse_integer(fields[0]).value_or(-1));
    if (fields.size() < 4 || group == groups_.end()) continue;
    const double value = parse_weight(fields[1]).value_or(0);
    const auto within = [value](std::string_view field) {
      return std::min(value, parse_weight(field).value_or(0));
    };
    parts_.push_back({0, group->second, value, within(fields[2]), within(fields[3])});
  }
}

Cursor StoredNotes::enter(Cursor at, std::string_view frame) {
  const auto function = functions_.find(frame);
  if (function != functions_.end()) return recorder_.enter_function(at, function->second);
  const bool is_label = at.command.took_last() || is_process_frame(frame);
  const bool is_annotation = any_ && !is_label && stored_frame(frame).file.empty();
  return is_annotation ? recorder_.enter(at, {frame}) : recorder_.enter_text(at, frame);
}

void StoredNotes::add(Cursor at, double weight) {
  const auto scaled = [this](double value) {
    return unit_ == FlameUnit::Milliseconds ? std::round(value * 1e3) : value;
  };
  const std::vector<FlameWeight> parts = std::exchange(parts_, {});
  double sum = 0;
  for (const FlameWeight& part : parts) sum += part.value;
  // In a file that was edited, the line counts and not its note.
  if (parts.empty() || std::abs(sum - weight) > 0.501 || at.node == FlameNode::kNoParent)
    return recorder_.add(at, unit_, scaled(weight));
  for (const FlameWeight& part : parts) {
    recorder_.profile().weights[unit_].add(
        {at.node, part.group, scaled(part.value), scaled(part.idle), scaled(part.waiting)});
  }
}

}  // namespace rlinsight::stacks
