#include "rlinsight/model/stack_profile.h"

#include <algorithm>

namespace rlinsight {
namespace {

bool is_line_number(std::string_view text) {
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

std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) { return std::uint64_t{high} << 32U | low; }

}  // namespace

FrameName torch_frame(std::string_view text) {
  const std::size_t close = text.find("):");
  if (close == std::string_view::npos || close + 3 >= text.size()) return {text};
  const std::size_t open = text.rfind('(', close);
  const bool spaced = text[close + 2] == ' ' || text[close + 2] == '_';
  if (open == std::string_view::npos || !spaced || !is_line_number(text.substr(open + 1, close - open - 1)))
    return {text};
  return {text.substr(close + 3), text.substr(0, open)};
}

FrameName text_frame(std::string_view text) {
  const std::size_t open = text.ends_with(')') ? opening_parenthesis(text) : std::string_view::npos;
  if (open == std::string_view::npos || open < 2 || text[open - 1] != ' ') return torch_frame(text);
  std::string_view file = text.substr(open + 1, text.size() - open - 2);
  const std::size_t colon = file.rfind(':');
  if (colon != std::string_view::npos && is_line_number(file.substr(colon + 1))) file = file.substr(0, colon);
  return {text.substr(0, open - 1), file};
}

std::uint32_t StackTree::function(FrameName frame) {
  key_ = frame.name.starts_with("ProfilerStep#") ? "ProfilerStep" : frame.name;
  if (key_.starts_with('<') && key_.ends_with('>')) {
    const std::size_t address = std::min(key_.find(" at 0x"), key_.find("_at_0x"));
    if (address != std::string::npos) key_.erase(address, key_.size() - 1 - address);
  }
  std::ranges::replace(key_, '\0', ' ');
  key_ += '\0';
  key_ += frame.file;
  return functions_.intern(key_);
}

std::uint32_t StackTree::child(std::uint32_t parent, std::uint32_t function) {
  const auto [place, is_new] =
      children_.try_emplace(pair_key(parent, function), static_cast<std::uint32_t>(nodes_.size()));
  if (is_new) nodes_.push_back({parent, function});
  return place->second;
}

FrameName StackTree::name_of(std::uint32_t function) const {
  const std::string_view key = functions_[function];
  const std::size_t zero = key.find('\0');
  return {key.substr(0, zero), key.substr(zero + 1)};
}

void StackTally::add(const FlameWeight& weight) {
  if (weight.value <= 0) return;
  const auto [place, is_new] = places_.try_emplace(pair_key(weight.node, weight.group), weights_.size());
  if (is_new) weights_.push_back({weight.node, weight.group});
  weights_[place->second].value += weight.value;
  weights_[place->second].idle += weight.idle;
}

std::uint32_t GroupPool::intern(const FlameGroup& group) {
  const auto [place, is_new] = ids_.try_emplace(group, static_cast<std::uint32_t>(groups_.size()));
  if (is_new) groups_.push_back(group);
  return place->second;
}

}  // namespace rlinsight
