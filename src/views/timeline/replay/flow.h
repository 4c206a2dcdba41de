#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "path_class.h"
#include "rlinsight/io/scratch_memory.h"

// What a replay needs of one process. It grows with collectives and spans, not with kernels.
//
// A node is a moment: the host or a stream at a collective's launch, the collective's start or end, or the
// start or end of a span. An edge stands for a route between two nodes, through any number of launches,
// kernels and synchronisations. It says how much of the route is of each kind, so that each can be scaled:
//
//   host     start --- 40 launches ---> H1 -------- 40 launches -------> H2
//              |                         |                                |
//   stream     '---- 40 kernels --> W1 --> [all-reduce] -- 40 kernels --> W2 --> [all-reduce]
//
// Times are the capture's own.
namespace rlinsight::replay {

// In nanoseconds. A replay works out only how far each node moves, so floats are exact enough.
struct Edge {
  std::uint32_t from = 0;
  float slack = 0;  // how much sooner than the node the route arrives
  float host = 0;
  float pause = 0;  // host time in long stretches without a launch; without host events, the device's pauses
  float work = 0;   // compute and copies
};

struct Edges {
  ScratchVector<std::uint32_t> ends;  // by node
  ScratchVector<Edge> all;

  // The first is from the node that it waited for in the recording. A node without any is set from outside.
  [[nodiscard]] std::span<const Edge> into(std::uint32_t node) const {
    const std::uint32_t first = node == 0 ? 0 : ends[node - 1];
    return std::span(all).subspan(first, ends[node] - first);
  }
};

// The shares of the classes in a time.
using Mix = std::array<std::uint16_t, kPathClasses>;

// The nodes from one collective to the next. Its edges are scaled alike. Its first node is open: it has no
// edges, and all others have.
struct Section {
  std::uint32_t first_node = 0;
  // Of all that it launches, on the path or not.
  float host = 0;
  float pause = 0;
  float work = 0;
  float bytes = 0;  // of the collective that ends it
  // The one node that other processes can wait for: that collective's start, or else its stretch's
  // `returned`.
  std::uint32_t outlet = 0;
};

// A span, or work between spans. It starts with its first section's first node.
struct Stretch {
  std::uint32_t first_section = 0;
  std::uint32_t returned = 0;         // the node at which the host is done
  std::uint32_t finished = 0;         // and the device too
  std::optional<std::uint32_t> span;  // its Span::number
};

struct FlowCall {
  std::uint32_t collective = 0;  // as in RecordedCall
  std::uint32_t start = 0;       // its end is the next node
};

// The edges of a scenario that scales some of the process's ops.
struct Edition {
  std::uint32_t scenario = 0;
  Edges edges;
  float work = 1;                    // the factor of all its work together
  ScratchVector<float> transfers;    // factors, parallel to Flow::calls
  std::vector<std::uint8_t> is_met;  // by scaling: it picked some op
};

struct Flow {
  std::optional<std::int64_t> process;  // as in Span
  bool knows_host = false;
  ScratchVector<Nanos> times;  // by node; each comes after those that it has edges from
  // By node, the time along its first edge: a PathClass, or kPathClasses plus an index into `mixes`.
  ScratchVector<std::uint32_t> classes;
  ScratchVector<Mix> mixes;
  Edges edges;
  ScratchVector<Section> sections;
  std::vector<Stretch> stretches;
  ScratchVector<FlowCall> calls;
  std::vector<Edition> editions;
  // By node: where a replay keeps its value until the last edge from it. A few serve all nodes in turn.
  ScratchVector<std::uint32_t> slots;
  std::uint32_t slot_count = 0;
};

// Visits the tables that grow with its collectives.
template <typename Visit>
void for_each_table(Flow& flow, const Visit& visit) {
  visit(flow.times);
  visit(flow.classes);
  visit(flow.mixes);
  visit(flow.edges.ends);
  visit(flow.edges.all);
  visit(flow.sections);
  visit(flow.calls);
  visit(flow.slots);
  for (Edition& edition : flow.editions) {
    visit(edition.edges.ends);
    visit(edition.edges.all);
    visit(edition.transfers);
  }
}

}  // namespace rlinsight::replay
