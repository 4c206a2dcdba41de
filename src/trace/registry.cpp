#include <algorithm>

#include "ascend/format.h"
#include "nsight/format.h"
#include "torch/format.h"

namespace rlinsight {

std::span<const TraceFormat> trace_formats() {
  // The first that recognises a file gets it, so the more particular formats come first.
  static const std::vector<TraceFormat> formats{
      ascend_format(),
      nsight_format(),
      torch_format(),
  };
  return formats;
}

const TraceFormat* recognising_format(const InputFile& file, std::string_view head) {
  const auto found = std::ranges::find_if(trace_formats(),
                                          [&](const TraceFormat& one) { return one.recognises(file, head); });
  return found == trace_formats().end() ? nullptr : &*found;
}

const TraceFormat* find_trace_format(std::string_view name) {
  const auto found = std::ranges::find(trace_formats(), name, &TraceFormat::name);
  return found == trace_formats().end() ? nullptr : &*found;
}

}  // namespace rlinsight
