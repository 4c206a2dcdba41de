#include "flame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/time.h"

namespace rlinsight {

std::string FlameFunction::short_label() const {
  return shortened(FlameFunction{name, std::string(without_folders(file))}.label(), 60);
}

std::string amount_text(FlameUnit unit, double amount) {
  const auto whole = [](double value) { return std::llround(std::min(value, 9e18)); };
  if (unit == FlameUnit::Milliseconds) return human_duration(whole(amount * kMillisecond));
  if (unit == FlameUnit::Bytes) return byte_size_text(whole(amount));
  return sample_count_text(amount) + (amount == 1 ? " sample" : " samples");
}

std::string sample_count_text(double samples) {
  std::string text = fmt::format("{:.12g}", samples);
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  for (std::size_t end = std::min(text.find_first_of(".e"), text.size()); end > first + 3; end -= 3)
    text.insert(end - 3, ",");
  return text;
}

DeviceTime Flame::device_time() const {
  DeviceTime sum;
  for (const DeviceTime& one : device_times) {
    sum.recorded += one.recorded;
    sum.waited += one.waited;
  }
  return sum;
}

std::vector<double> Flame::node_totals(const std::vector<FlameWeight>& self_weights) const {
  std::vector<double> totals(nodes.size() + 1);
  for (const FlameWeight& weight : self_weights) totals[weight.node] += weight.value;
  for (std::size_t node = nodes.size(); node-- > 0;)
    totals[std::min<std::size_t>(nodes[node].parent, nodes.size())] += totals[node];
  return totals;
}

}  // namespace rlinsight
