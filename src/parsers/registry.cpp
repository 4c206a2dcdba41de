#include <algorithm>
#include <array>

#include "formats.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"

namespace rlinsight {

std::span<const TimelineParser> timeline_parsers() {
  // The first that recognises a file gets it, so the more particular formats come first.
  static constexpr std::array<TimelineParser, 3> kParsers{{
      {"mstx", "Ascend profiles (trace_view.json or ascend_pytorch_profiler*.db)", is_ascend_export,
       has_ascend_name, parse_ascend},
      {"nvtx", "Nsight Systems exports (.sqlite or .jsonl)", is_nsight_export, has_nsight_name, parse_nsight},
      {"torch", "PyTorch Profiler traces (.json or .json.gz)", is_torch_trace, has_torch_name, parse_torch},
  }};
  return kParsers;
}

char first_character(std::string_view head) {
  const std::size_t at = head.find_first_not_of(" \t\r\n");
  return at == std::string_view::npos ? '\0' : head[at];
}

bool starts_event_array(std::string_view head) {
  // py-spy writes the same format, but holds samples, not a timeline.
  return first_character(head) == '[' && contains(head, "\"ph\"") && contains(head, "\"pid\"") &&
         !contains(head.substr(0, 1024), "\"py-spy\"");
}

bool has_any_table(const InputFile& file, std::string_view head,
                   std::initializer_list<std::string_view> tables) {
  if (!is_database(head)) return false;
  const Database database(file.path);
  return std::ranges::any_of(tables, [&](std::string_view table) { return database.has_table(table); });
}

}  // namespace rlinsight
