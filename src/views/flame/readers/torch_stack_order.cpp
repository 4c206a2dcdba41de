// Some older releases of torch export each stack from its leaf to its root, and no file says which order it
// has.
#include <set>

#include "readers.h"
#include "rlinsight/base/text.h"

namespace rlinsight::stacks {
namespace {

bool is_built_in_frame(std::string_view frame) { return frame.starts_with("<built-in"); }

bool is_entry_frame(std::string_view frame) {
  const std::string_view name = torch_frame(frame).name;
  return name == "<module>" || name == "_run_module_as_main" || name == "_bootstrap";
}

// Whether it is sure that `caller` called `callee`, and not the other way round.
bool surely_calls(std::string_view caller, std::string_view callee) {
  return caller.starts_with("nn.Module:") && torch_frame(callee).name == "_call_impl";
}

// Above 0 for a stack that reads from root to leaf.
int root_first_votes(const std::vector<std::string_view>& frames) {
  const auto of_ends = [](std::string_view root, std::string_view leaf) {
    // Only Python code calls a built-in, so one is never the root.
    return 2 * static_cast<int>(is_built_in_frame(leaf)) + static_cast<int>(is_entry_frame(root)) +
           static_cast<int>(root.starts_with("nn.Module:"));
  };
  int votes = of_ends(frames.front(), frames.back()) - of_ends(frames.back(), frames.front());
  for (std::size_t i = 1; i < frames.size(); ++i) {
    votes += static_cast<int>(surely_calls(frames[i - 1], frames[i])) -
             static_cast<int>(surely_calls(frames[i], frames[i - 1]));
  }
  return votes;
}

}  // namespace

bool is_leaf_first(const std::filesystem::path& path) {
  constexpr std::uint64_t kEnoughLines = 10'000;
  std::int64_t votes = 0;
  std::set<std::string> firsts;
  std::set<std::string> lasts;
  TextLines lines(path);
  for (std::string_view line; lines.number() < kEnoughLines && lines.next(line);) {
    const auto folded = parse_folded_line(line);
    const std::vector<std::string_view> frames = split(folded ? folded->stack : "", ';');
    if (frames.size() < 2) continue;
    votes += root_first_votes(frames);
    firsts.emplace(frames.front());
    lasts.emplace(frames.back());
  }
  // Without those signs, many leaves under one root still tell.
  return votes != 0 ? votes < 0 : lasts.size() == 1 && firsts.size() > 2;
}

}  // namespace rlinsight::stacks
