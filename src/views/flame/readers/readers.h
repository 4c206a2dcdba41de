#pragma once

#include <filesystem>
#include <optional>

#include "../process_frames.h"
#include "../stack_profile.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight::stacks {

// A place in a stack that is being read from its root.
struct Cursor {
  std::uint32_t node = FlameNode::kNoParent;
  NameId process = 0;
  NameId thread = 0;
  CommandParts command;
};

// Fills a profile. py-spy's process and thread frames become the stack's group, so that the same code on two
// ranks is one stack.
class Recorder {
 public:
  Recorder(StackProfile& profile, FlameGroup group);

  Cursor start(std::string_view thread = {}) { return {.thread = labels_.intern(thread)}; }
  Cursor enter(Cursor at, FrameName frame);
  Cursor enter_text(Cursor at, std::string_view frame);
  Cursor enter_function(Cursor at, std::uint32_t function);
  void add(Cursor at, FlameUnit unit, double value);

  // Counts a record that cannot be read. finish() reports them, with the place of the first.
  void reject(std::uint64_t place);
  void finish(std::string_view record, StreamDamage damage = StreamDamage::None);

  StackProfile& profile() { return profile_; }

 private:
  bool take_label(Cursor& at, std::string_view frame);

  StackProfile& profile_;
  FlameGroup group_;
  NamePool labels_;
  std::map<std::pair<NameId, NameId>, std::uint32_t> groups_;
  std::uint64_t rejected_ = 0;
  std::uint64_t first_rejected_ = 0;
};

// A finite number that is not negative.
std::optional<double> parse_weight(std::string_view text);
// The whole file, inflated. Throws Error if it is too large to hold.
std::string read_whole(const std::filesystem::path& path);

struct FoldedLine {
  std::string_view stack;
  double weight = 0;
};
std::optional<FoldedLine> parse_folded_line(std::string_view line);

void read_folded(const std::filesystem::path& path, bool in_microseconds, Recorder& recorder);
void read_speedscope(const std::filesystem::path& path, Recorder& recorder);
void read_chrome_trace(const std::filesystem::path& path, Recorder& recorder);
void read_svg(const std::filesystem::path& path, Recorder& recorder);

}  // namespace rlinsight::stacks
