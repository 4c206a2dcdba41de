#include "rlinsight/model/flame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/time.h"

namespace rlinsight {

std::string FlameFunction::short_label() const {
  return shortened(FlameFunction{name, file.substr(file.find_last_of("/\\") + 1)}.label(), 60);
}

std::string amount_text(FlameUnit unit, double amount) {
  const auto whole = [](double value) { return std::llround(std::min(value, 9e18)); };
  if (unit == FlameUnit::Milliseconds) return human_duration(whole(amount * kMillisecond));
  if (unit == FlameUnit::Bytes) return byte_size_text(whole(amount));
  const bool is_count = amount >= 0 && amount == static_cast<double>(whole(amount));
  return is_count ? counted(whole(amount), "sample") : fmt::format("{:.12g} samples", amount);
}

std::vector<double> Flame::node_totals(const std::vector<FlameWeight>& self_weights) const {
  std::vector<double> totals(nodes.size() + 1);
  for (const FlameWeight& weight : self_weights) totals[weight.node] += weight.value;
  for (std::size_t node = nodes.size(); node-- > 0;)
    totals[std::min<std::size_t>(nodes[node].parent, nodes.size())] += totals[node];
  return totals;
}

}  // namespace rlinsight
