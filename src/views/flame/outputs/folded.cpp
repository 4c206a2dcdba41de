#include "folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../stack_profile.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

std::string flame_folded(const Flame& flame) {
  std::string text;
  const auto comment = [&](std::string_view line) { text.append(line).push_back('\n'); };
  if (flame.unit == FlameUnit::Milliseconds) comment(kFoldedMicroseconds);
  if (flame.unit == FlameUnit::Bytes) comment(kFoldedBytes);
  if (flame.synthetic) comment(kFoldedSynthetic);

  std::vector<double> self(flame.nodes.size());
  for (const FlameWeight& weight : flame.weights) self[weight.node] += weight.value;
  // In depth-first order, the text of a node's parent is a prefix of the text of the node before it.
  std::string stack;
  std::vector<std::size_t> lengths(flame.nodes.size());
  for (std::size_t index = 0; index < flame.nodes.size(); ++index) {
    const auto [parent, function] = flame.nodes[index];
    std::string frame = printable(flame.functions[function].label());
    std::ranges::replace(frame, ';', ',');
    stack.resize(parent == FlameNode::kNoParent ? 0 : lengths[parent]);
    if (parent != FlameNode::kNoParent) stack += ';';
    stack += frame;
    lengths[index] = stack.size();
    // Several tools read only whole numbers.
    const double weight = flame.unit == FlameUnit::Milliseconds ? std::round(self[index] * 1e3) : self[index];
    if (weight <= 0) continue;
    fmt::format_to(std::back_inserter(text), "{} {:.{}f}\n", stack, weight,
                   weight == std::round(weight) ? 0 : 6);
  }
  return text;
}

}  // namespace rlinsight
