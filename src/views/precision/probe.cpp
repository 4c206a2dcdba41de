#include "probe.h"

#include <algorithm>

#include "readers/readers.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight {
namespace precision {
namespace {

// A dump that was recorded for another view may have no statistics. Its start tells.
struct ProbeDumps {
  static constexpr std::string_view kName = "probe dumps";
  using Item = FileTree;
  StageTable stages;
  NumberSet ranks;

  bool operator()(const FileTree& tree, Process& /*here*/) const {
    return std::ranges::any_of(find_dump_files(tree, stages), [&](const DumpFile& dump) {
      if (dump.id.rank && !ranks.contains(*dump.id.rank)) return false;
      const std::string head = read_head(dump.file.path, std::size_t{64} << 10U);
      const auto largest = find_member(head, "\"Max\"");
      return (largest && largest->raw != "null") || contains(head, "\"md5\"");
    });
  }
};

}  // namespace
}  // namespace precision

bool has_precision_files(const ViewInput& input) {
  return any_tree_passes(input,
                         precision::ProbeDumps{input.stages, input.config.number_set("input.rank_list")});
}

}  // namespace rlinsight
