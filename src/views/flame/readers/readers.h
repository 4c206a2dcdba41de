#pragma once

#include <filesystem>
#include <optional>
#include <tuple>

#include "../process_frames.h"
#include "../stack_profile.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::stacks {

// A place in a stack that is being read from its root.
struct Cursor {
  std::uint32_t node = FlameNode::kNoParent;
  NameId process = 0;
  NameId thread = 0;
  NameId thread_id = 0;
  CommandParts command;
};

// Fills a profile. py-spy's process and thread frames become the stack's group, so that the same code on two
// ranks is one stack.
class Recorder {
 public:
  Recorder(StackProfile& profile, FlameGroup group);

  Cursor start(std::string_view thread = {}, std::string_view id = {}) {
    return {.thread = labels_.intern(thread), .thread_id = labels_.intern(id)};
  }
  Cursor enter(Cursor at, FrameName frame);
  Cursor enter_text(Cursor at, std::string_view frame);
  Cursor enter_function(Cursor at, std::uint32_t function);
  void add(Cursor at, FlameUnit unit, double value);

  // For the groups of an earlier report. Where one has no rank or stage, that of the file's path holds.
  [[nodiscard]] FlameGroup with_path_labels(FlameGroup group) const;
  std::uint32_t stored_group(const FlameGroup& group);

  // Gives the profile its groups. Only at the end is it known which threads share a name.
  void name_groups();

  // Counts a record that cannot be read. finish() reports them, with the place of the first.
  void reject(std::uint64_t place);
  void finish(std::string_view record, StreamDamage damage = StreamDamage::None);

  StackProfile& profile() { return profile_; }

 private:
  struct Thread {
    FlameGroup group;  // with the thread's bare name
    std::string process;
    std::string id;

    auto operator<=>(const Thread&) const = default;
  };

  bool take_label(Cursor& at, std::string_view frame);
  std::uint32_t number_of(Thread thread);

  StackProfile& profile_;
  FlameGroup group_;
  NamePool labels_;
  std::map<std::tuple<NameId, NameId, NameId>, std::uint32_t> groups_;  // by a cursor's labels
  std::map<Thread, std::uint32_t> threads_;                             // numbered as the profile's groups
  std::uint64_t rejected_ = 0;
  std::uint64_t first_rejected_ = 0;
};

// A finite number that is not negative.
std::optional<double> parse_weight(std::string_view text);
// The whole file, inflated. Throws Error if it is too large to hold.
std::string read_whole(const std::filesystem::path& path);

// The lines of a file that are not blank. A lone carriage return ends a line too.
class TextLines {
 public:
  explicit TextLines(const std::filesystem::path& path) : window_(path) {}

  bool next(std::string_view& line);
  [[nodiscard]] std::uint64_t number() const { return number_; }
  void finish(Recorder& recorder) const;

 private:
  TextWindow window_;
  std::string_view rest_;
  std::uint64_t number_ = 0;
};

struct FoldedLine {
  std::string_view stack;
  double weight = 0;
};
std::optional<FoldedLine> parse_folded_line(std::string_view line);

// Of a file from torch's export_stacks.
bool is_leaf_first(const std::filesystem::path& path);
bool is_austin_sample(std::string_view line);

void read_folded(const std::filesystem::path& path, bool from_torch, Recorder& recorder);
void read_austin(const std::filesystem::path& path, Recorder& recorder);
void read_speedscope(const std::filesystem::path& path, Recorder& recorder);
void read_chrome_trace(const std::filesystem::path& path, Recorder& recorder);
void read_svg(const std::filesystem::path& path, Recorder& recorder);

}  // namespace rlinsight::stacks
