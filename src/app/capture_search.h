#pragma once

#include "rlinsight/cluster/input.h"
#include "rlinsight/parsers/timeline_parsers.h"

namespace rlinsight {

// A parser has another address in each process.
template <>
struct wire::Form<const TimelineParser*> {
  static std::string pack(const TimelineParser* parser);
  static const TimelineParser* unpack(const std::string& name);
};

// The captures of all nodes.
CaptureSearch search_captures(Cluster& cluster, const Input& input);

// Of the export that is read first.
std::uint64_t size_of(const CaptureSource& source);

}  // namespace rlinsight
