#include "stack_profile.h"

#include <fmt/format.h>

#include <algorithm>

#include "process_frames.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight {
namespace {

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Where the parenthesis that ends `text` opens. A path may hold parentheses of its own.
std::size_t opening_parenthesis(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.size(); at > 0; --at) {
    depth += static_cast<int>(text[at - 1] == ')') - static_cast<int>(text[at - 1] == '(');
    if (depth == 0) return at - 1;
  }
  return std::string_view::npos;
}

// torch counts steps, verl batches and vLLM requests in an annotation's name, and torch's NVTX ranges end in
// the call's numbers.
std::string_view without_counters(std::string_view name) {
  if (is_profiler_step(name)) return "ProfilerStep";
  for (const std::string_view batch : {"micro_batch", "mini_batch"}) {
    if (name.starts_with(batch) && is_digits(name.substr(batch.size()))) return batch;
  }
  // torch numbers the instances of a module, which would draw each of a model's layers apart.
  if (const std::size_t last = name.rfind('_');
      name.starts_with("nn.Module:") && last != std::string_view::npos && is_digits(name.substr(last + 1)))
    return name.substr(0, last);
  if (name.starts_with("execute_") && name.ends_with(')') &&
      name.find("_generation_") != std::string_view::npos)
    return "execute_context_generation";
  return name.substr(0, std::min(name.find(", seq = "), name.find(", op_id = ")));
}

// torch's export_stacks writes spaces as underscores. Only with them do its names match those of a trace.
void restore_spaces(std::string& name) {
  const auto restore = [&](std::string_view spaced, std::size_t at) {
    if (at != std::string::npos) name.replace(at, spaced.size(), spaced);
  };
  if (name.starts_with("nn.Module:_")) restore("nn.Module: ", 0);
  if (name.starts_with("<built-in_function_")) restore("<built-in function ", 0);
  if (!name.starts_with("<built-in_method_")) return;
  restore("<built-in method ", 0);
  restore(" of ", name.rfind("_of_"));
  restore(" object>", name.rfind("_object>"));
}

}  // namespace

FrameName torch_frame(std::string_view text) {
  const std::size_t close = text.find("):");
  if (close == std::string_view::npos || close + 3 >= text.size()) return {text};
  const std::size_t open = text.rfind('(', close);
  const bool spaced = text[close + 2] == ' ' || text[close + 2] == '_';
  if (open == std::string_view::npos || !spaced || !is_digits(text.substr(open + 1, close - open - 1)))
    return {text};
  return {text.substr(close + 3), text.substr(0, open)};
}

FrameName text_frame(std::string_view text) {
  if (is_process_frame(text)) return {text};
  const std::size_t open = text.ends_with(')') ? opening_parenthesis(text) : std::string_view::npos;
  if (open == std::string_view::npos || open < 2 || text[open - 1] != ' ') return torch_frame(text);
  std::string_view file = text.substr(open + 1, text.size() - open - 2);
  const std::size_t colon = file.rfind(':');
  if (colon != std::string_view::npos && is_digits(file.substr(colon + 1))) file = file.substr(0, colon);
  return {text.substr(0, open - 1), file};
}

FrameName stored_frame(std::string_view text) {
  const FrameName parts = text_frame(text);
  const bool is_file = parts.file.find_first_of("/\\<") != std::string_view::npos ||
                       contains(parts.file, ".py") || contains(parts.file, ".so");
  return is_file ? parts : FrameName{text};
}

std::uint32_t StackTree::function(FrameName frame) {
  key_ = without_counters(frame.name);
  if (is_process_frame(key_)) key_ = without_arguments(key_);
  if (key_.starts_with('<') && key_.ends_with('>')) {
    const std::size_t address = std::min(key_.find(" at 0x"), key_.find("_at_0x"));
    if (address != std::string::npos) key_.erase(address, key_.size() - 1 - address);
  }
  restore_spaces(key_);
  std::ranges::replace(key_, '\0', ' ');
  return functions_.intern(key_.append(1, '\0').append(frame.file));
}

std::uint32_t StackTree::copied_function(FrameName frame) {
  return functions_.intern(key_.assign(frame.name).append(1, '\0').append(frame.file));
}

std::uint32_t StackTree::child(std::uint32_t parent, std::uint32_t function) {
  const auto next = static_cast<std::uint32_t>(nodes_.size());
  const std::uint32_t node =
      children_.intern(parent == FlameNode::kNoParent ? 0 : parent + 1, function, next);
  if (node == next) nodes_.push_back({parent, function});
  return node;
}

FrameName StackTree::name_of(std::uint32_t function) const {
  const std::string_view key = functions_[function];
  const std::size_t zero = key.find('\0');
  return {key.substr(0, zero), key.substr(zero + 1)};
}

void StackTally::add(const FlameWeight& weight) {
  if (weight.value <= 0) return;
  const auto next = static_cast<std::uint32_t>(weights_.size());
  const std::uint32_t place = places_.intern(weight.node, weight.group, next);
  if (place == next) weights_.push_back({weight.node, weight.group});
  weights_[place].value += weight.value;
  weights_[place].idle += weight.idle;
  weights_[place].waiting += weight.waiting;
}

std::string ThreadLabels::next(const std::string& name, const std::string& suffix) {
  std::string label = name + suffix;
  std::size_t& uses = uses_[label];
  if (++uses == 1) return label;
  // A thread can have the name that another would get.
  const auto numbered = [&] { return fmt::format("{} #{}{}", name, uses, suffix); };
  while (!uses_.try_emplace(numbered(), 1).second) ++uses;
  return numbered();
}

std::uint32_t GroupPool::intern(const FlameGroup& group) {
  const auto [place, is_new] = ids_.try_emplace(group, static_cast<std::uint32_t>(groups_.size()));
  if (is_new) groups_.push_back(group);
  return place->second;
}

}  // namespace rlinsight
