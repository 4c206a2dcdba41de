#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::stacks {

Recorder::Recorder(StackProfile& profile, FlameGroup group) : profile_(profile), group_(std::move(group)) {
  labels_.intern("");
}

// `process 12:"python train.py"`, `thread (12): MainThread` or `thread (12)`.
bool Recorder::take_label(Cursor& at, std::string_view frame) {
  if (at.command.take(frame)) {
    if (is_process_frame(frame)) at.process = labels_.intern(process_label(frame));
    return true;
  }
  if (at.node != FlameNode::kNoParent) return false;
  constexpr std::string_view kThread = "thread (";
  if (!frame.starts_with(kThread)) return false;
  const std::size_t close = frame.find_first_not_of("0123456789abcdefABCDEFx", kThread.size());
  if (close == std::string_view::npos || frame[close] != ')') return false;
  const bool named = frame.substr(close).starts_with("): ");
  at.thread = labels_.intern(named ? frame.substr(close + 3) : frame);
  at.thread_id = labels_.intern(frame.substr(kThread.size(), close - kThread.size()));
  return true;
}

Cursor Recorder::enter_function(Cursor at, std::uint32_t function) {
  if (take_label(at, profile_.tree.name_of(function).name)) return at;
  at.node = profile_.tree.child(at.node, function);
  return at;
}

Cursor Recorder::enter(Cursor at, FrameName frame) {
  return enter_function(at, profile_.tree.function(frame));
}

Cursor Recorder::enter_text(Cursor at, std::string_view frame) {
  if (!take_label(at, frame))
    at.node = profile_.tree.child(at.node, profile_.tree.function(text_frame(frame)));
  return at;
}

void Recorder::add(Cursor at, FlameUnit unit, double value) {
  if (value <= 0) return;
  if (at.node == FlameNode::kNoParent)
    at.node = profile_.tree.child(at.node, profile_.tree.function({"(no frame)"}));
  const auto [place, is_new] = groups_.try_emplace({at.process, at.thread, at.thread_id});
  if (is_new) {
    place->second = number_of({{group_.stage, group_.rank, valid_utf8(labels_[at.thread]), group_.replica},
                               labels_[at.process],
                               labels_[at.thread_id]});
  }
  profile_.weights[unit].add({at.node, place->second, value});
}

FlameGroup Recorder::with_path_labels(FlameGroup group) const {
  if (group.stage.empty()) group.stage = group_.stage;
  if (!group.rank) group.rank = group_.rank;
  if (!group.replica) group.replica = group_.replica;
  return group;
}

std::uint32_t Recorder::stored_group(const FlameGroup& group) { return number_of({with_path_labels(group)}); }

std::uint32_t Recorder::number_of(Thread thread) {
  return threads_.try_emplace(std::move(thread), static_cast<std::uint32_t>(threads_.size())).first->second;
}

void Recorder::name_groups() {
  std::vector<std::pair<Thread, std::uint32_t>> threads(threads_.begin(), threads_.end());
  // Ids are numbers, so the shorter is the smaller.
  std::ranges::stable_sort(threads, {}, [](const auto& one) { return one.first.id.size(); });
  std::vector<FlameGroup> groups(threads.size());
  std::map<FlameGroup, ThreadLabels> labels;  // by stage, rank and replica
  for (const auto& [thread, number] : threads) {
    const auto& [stage, rank, name, replica] = thread.group;
    const std::string process = (name.empty() || thread.process.empty() ? "" : " of ") + thread.process;
    groups[number] = {stage, rank, labels[{stage, rank, "", replica}].next(name, process), replica};
  }
  for (const FlameGroup& group : groups) profile_.groups.intern(group);
}

void Recorder::reject(std::uint64_t place) {
  if (rejected_ == 0) first_rejected_ = place;
  ++rejected_;
}

void Recorder::finish(std::string_view record, StreamDamage damage) {
  Diagnostics& found = profile_.diagnostics;
  if (rejected_ > 0) {
    found.push_back(diagnose(problems::kBadRecord, profile_.file,
                             fmt::format("{} could not be read; the first is {} {}",
                                         counted(rejected_, record), record, first_rejected_),
                             rejected_));
  }
  if (damage == StreamDamage::Cut)
    found.push_back(diagnose(problems::kCutFile, profile_.file, "the file is cut off"));
  if (damage == StreamDamage::Corrupt)
    found.push_back(diagnose(problems::kCorruptFile, profile_.file, "its compressed data is damaged"));
}

std::optional<double> parse_weight(std::string_view text) {
  constexpr double kLargest = 1e19;     // a 64-bit counter; sums of such stay finite
  constexpr double kSmallest = 1e-100;  // less could become 0 in another unit, and is taken for 0 at once
  double value = 0;
  const char* const first = text.data();
  const char* const last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  if (error == std::errc() && end == last && value >= 0 && value <= kLargest)
    return value < kSmallest ? 0 : value;
  return std::nullopt;
}

std::string read_whole(const std::filesystem::path& path) {
  constexpr std::size_t kLargest = std::size_t{1} << 30U;
  std::error_code unknown;
  const bool may_fit = std::filesystem::file_size(path, unknown) < kLargest || unknown;
  std::string text = may_fit ? read_head(path, kLargest) : "";
  if (!may_fit || text.size() == kLargest)
    throw Error("it holds more than 1 GiB, which only folded text may", problems::kTooLarge);
  return text;
}

}  // namespace rlinsight::stacks
