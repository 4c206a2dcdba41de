#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <utility>
#include <vector>

#include "attribution.h"
#include "rlinsight/base/interval_cursor.h"
#include "sums.h"

namespace rlinsight {

// Sums a capture's device ops by operator, shape, class and module, one span at a time.
class OperatorSummer {
 public:
  OperatorSummer(const Trace& trace, const KernelTable& kernels);

  // `comm` is when its process communicated.
  void add(DeviceOpId id, IntervalCursor& comm);
  // Of the ops that were added since the previous call.
  OperatorSums take_sums(std::size_t most_shapes);

  // What the sums refer to.
  Attribution& attribution() { return attribution_; }
  std::vector<ShapeKind> take_shapes() { return std::move(shapes_); }

 private:
  // What the ops of one tally have in common.
  struct Key {
    NameId name = 0;
    OptionalId<ShapeId> shape;
    NameId kernel = 0;  // only where the shape is a kernel's
    Pass pass = Pass::Unknown;
    bool is_kernel = false;
    bool has_kernels_shape = false;
    bool communicates = false;
    bool leaves_device = false;

    // All of it, in a form that is quick to hash and to compare.
    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> code() const;
  };

  // Of the span that is being summed.
  struct Count {
    ClassTimes classes{};
    Nanos time = 0;
    Nanos beside_comm = 0;
    std::uint64_t calls = 0;         // of its operator, that began here
    std::uint64_t loaded_calls = 0;  // that did the work of its shape
    LongestCall longest;
  };

  struct Tally {
    Key key;
    const OperatorCost* cost = nullptr;
    Load load;                          // of one call
    std::optional<std::uint32_t> kind;  // once a span has kept its shape
    bool ran_tf32 = false;
    bool is_used = false;
    Count count;
  };

  // The ops so far of the call that is being summed.
  struct Call {
    std::optional<std::uint32_t> number;
    const Tally* tally = nullptr;
    Nanos time = 0;
    Extent extent;
  };

  Tally& tally_of(const Purpose& purpose, const DeviceOp& op);
  bool is_first(std::vector<bool>& seen, std::optional<std::uint32_t> call);
  void add_to_module(NameId module, Pass pass, Nanos time);
  [[nodiscard]] std::vector<OperatorTotal> operator_totals() const;
  void list_shapes(std::size_t most, OperatorSums& sums);
  std::uint32_t kind_of(Tally& tally);

  const Trace& trace_;
  Attribution attribution_;
  std::deque<Tally> tallies_;
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, Tally*> by_key_;
  NameMemo<bool> multiplies_tf32_;
  std::vector<ShapeKind> shapes_;

  // Scratch space for one span.
  std::vector<Tally*> used_;
  std::vector<bool> is_counted_;  // by Purpose::call
  std::vector<bool> is_loaded_;
  std::vector<std::uint32_t> marked_calls_;
  boost::unordered_flat_map<NameId, ModuleTotal> modules_;
  Call call_;
};

}  // namespace rlinsight
