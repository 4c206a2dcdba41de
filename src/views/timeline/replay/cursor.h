#pragma once

#include <span>

#include "run_graph.h"

namespace rlinsight::replay {

// Goes through the nodes of one process. Nodes are its own; sections and slots are numbered through the run.
class Cursor {
 public:
  Cursor(const Process& process, const Edges& edges)
      : ends_(edges.ends.data()),
        edges_(edges.all.data()),
        slots_(process.flow->slots.data()),
        own_section_(process.flow->sections.data()),
        nodes_(static_cast<std::uint32_t>(edges.ends.size())),
        section_(process.first_section),
        first_slot_(process.first_slot) {}

  [[nodiscard]] bool is_done() const { return node_ == nodes_; }
  [[nodiscard]] std::uint32_t node() const { return node_; }
  [[nodiscard]] std::uint32_t section() const { return section_; }
  [[nodiscard]] bool is_open() const { return ends_[node_] == first_edge_; }
  [[nodiscard]] bool is_outlet() const { return own_section_->outlet == node_; }
  [[nodiscard]] std::span<const Edge> edges() const { return {edges_ + first_edge_, edges_ + ends_[node_]}; }
  [[nodiscard]] std::uint32_t slot_of(std::uint32_t node) const { return first_slot_ + slots_[node]; }
  [[nodiscard]] std::uint32_t first_slot() const { return first_slot_; }

  void next() {
    first_edge_ = ends_[node_++];
    if (is_done() || !is_open()) return;
    ++section_;
    ++own_section_;
  }

  // Thousands of processes take turns for a few nodes each, so their rows are never in the cache.
  [[gnu::always_inline]] void prefetch() const {
    constexpr std::size_t kCacheLine = 64;
    prefetch_from(edges_ + first_edge_, 3 * kCacheLine);
    prefetch_from(ends_ + node_, 2 * kCacheLine);
    prefetch_from(slots_ + node_, 2 * kCacheLine);
    prefetch_from(own_section_, 2 * kCacheLine);
  }

 private:
  [[gnu::always_inline]] static void prefetch_from(const void* rows, std::size_t bytes) {
    for (std::size_t offset = 0; offset < bytes; offset += 64)
      __builtin_prefetch(static_cast<const char*>(rows) + offset);
  }

  const std::uint32_t* ends_;
  const Edge* edges_;
  const std::uint32_t* slots_;
  const Section* own_section_;
  std::uint32_t nodes_;
  std::uint32_t section_;
  std::uint32_t first_slot_;
  std::uint32_t node_ = 0;
  std::uint32_t first_edge_ = 0;
};

}  // namespace rlinsight::replay
