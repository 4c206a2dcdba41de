#include "precision.h"

#include <array>

#include "rlinsight/base/text.h"

namespace rlinsight::precision {

std::string_view origin_name(Origin origin) {
  constexpr std::array<std::string_view, 5> kNames{"made", "inherited", "requested", "received", "doubtful"};
  return kNames.at(static_cast<std::size_t>(origin));
}

std::string_view rule_name(Rule rule) {
  constexpr std::array<std::string_view, 10> kNames{"shape",     "dtype",         "scalar",   "non_finite",
                                                    "norm_jump", "requires_grad", "checksum", "norm_growth",
                                                    "sign",      "drift"};
  return kNames.at(static_cast<std::size_t>(rule));
}

std::string_view status_name(Status status) {
  constexpr std::array<std::string_view, 7> kNames{"fine",    "exempt", "baseline_only", "run_only",
                                                   "warning", "error",  "non_finite"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string dump_label(const DumpId& id) {
  std::vector<std::string> parts;
  if (id.step) parts.push_back("step " + std::to_string(*id.step));
  if (id.stage) parts.push_back(*id.stage);
  if (id.inner_step > 0 && (id.stage || id.inner_step != id.step))
    parts.push_back("call " + std::to_string(*id.inner_step));
  if (id.rank) parts.push_back("rank " + std::to_string(*id.rank));
  return parts.empty() ? id.file : joined(parts, ", ");
}

}  // namespace rlinsight::precision
