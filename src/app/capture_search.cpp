#include "capture_search.h"

#include <algorithm>

#include "rlinsight/base/error.h"

namespace rlinsight {
namespace {

struct FindCaptures {
  static constexpr std::string_view kName = "find captures";
  using Item = FileTree;

  CaptureSearch operator()(const FileTree& tree, Process& here) const {
    return find_captures(tree, here.jobs);
  }
};

}  // namespace

std::string wire::Form<const TimelineParser*>::pack(const TimelineParser* parser) {
  return std::string(parser == nullptr ? "" : parser->name);
}

const TimelineParser* wire::Form<const TimelineParser*>::unpack(const std::string& name) {
  const auto found = std::ranges::find(timeline_parsers(), name, &TimelineParser::name);
  if (found == timeline_parsers().end()) wire::damaged();
  return &*found;
}

CaptureSearch search_captures(Cluster& cluster, const Input& input) {
  std::vector<CaptureSearch> searches = cluster.collect(FindCaptures{}, input.trees);
  return {join_found(searches, &CaptureSearch::sources, capture_stem), join_diagnostics(searches)};
}

std::uint64_t size_of(const CaptureSource& source) {
  return source.exports.empty() ? 0 : source.exports.front().size;
}

}  // namespace rlinsight
