#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "rlinsight/trace/host_calls.h"

namespace rlinsight::idle {

// The calls of one thread, as calls_of and end_unclosed_calls give them, but without short Python calls. A
// copy of them all would double a capture's memory. So it copies only those that end_unclosed_calls can
// change or looks at, and reads the others in the trace.
class CallList {
 public:
  // How far a reader has come.
  struct Place {
    std::size_t op = 0;
    std::size_t copy = 0;
  };

  CallList(const Trace& trace, ThreadId thread, const std::vector<HostCall>& annotations);

  [[nodiscard]] bool has_python() const { return has_python_; }  // however short

  // Goes on through the calls that start before `until`, and visits those that end after `since`.
  template <typename Visit>
  void read(Place& place, Nanos since, Nanos until, const Visit& visit) const {
    for (; place.copy < copies_.size(); ++place.copy) {
      if (!read_ops(place.op, places_[place.copy], since, until, visit)) return;
      const HostCall& call = copies_[place.copy];
      if (call.time.start >= until) return;
      if (call.kind != HostFrameKind::Annotation) ++place.op;
      if (call.time.end > since) visit(call);
    }
  }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    Place first;
    read(first, kEver, std::numeric_limits<Nanos>::max(), visit);
  }

  static constexpr Nanos kEver = std::numeric_limits<Nanos>::min();

 private:
  static constexpr std::size_t kOpsInBlock = 32;

  // Returns whether it got to `last`.
  template <typename Visit>
  bool read_ops(std::size_t& next, std::size_t last, Nanos since, Nanos until, const Visit& visit) const {
    while (next < last) {
      const std::size_t block = next / kOpsInBlock;
      const std::size_t end = std::min(last, (block + 1) * kOpsInBlock);
      for (std::size_t index = latest_ends_[block] > since ? next : end; index < end; ++index) {
        const HostOp& op = ops_[index];
        if (op.time.start >= until) {
          next = index;
          return false;
        }
        if (op.kind != HostOpKind::Python && op.time.end > since) visit(call_of(op));
      }
      next = end;
    }
    return true;
  }

  [[nodiscard]] std::span<const HostOp> ops_in(std::size_t block) const;
  [[nodiscard]] std::vector<const HostOp*> survey();
  [[nodiscard]] std::vector<Nanos> starts_of_last_to_end(const std::vector<HostCall>& annotations) const;
  void add_ops_open_at(const std::vector<Nanos>& moments, std::vector<const HostOp*>& found) const;
  void copy(const std::vector<const HostOp*>& ops, const std::vector<HostCall>& annotations);

  std::span<const HostOp> ops_;
  std::vector<Nanos> latest_ends_;     // by block, of the ops that are not Python's
  std::vector<HostCall> copies_;       // the last call is one of them
  std::vector<std::uint32_t> places_;  // by copy: the op that it stands for, or for a range, comes before
  bool has_python_ = false;
};

}  // namespace rlinsight::idle
