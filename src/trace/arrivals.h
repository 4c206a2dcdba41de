#pragma once

#include <algorithm>
#include <vector>

#include "rlinsight/base/large_vector.h"
#include "rlinsight/trace/side_table.h"

namespace rlinsight {

// An event has its id only once its table is sorted. Until then it is known by its arrival: the number of
// events that its table had taken before it.
template <typename Id>
class Arrivals {
 public:
  // Removes the rows that start at or before time 0. Call it at most once, after the last arrival.
  template <typename Row>
  void drop_clamped(IdTable<Id, Row>& rows) {
    const auto clamped = [](const Row& row) { return row.time.start <= 0; };
    for (const Id id : rows.ids()) {
      if (clamped(rows[id])) dropped_.push_back(index_of(id));
    }
    std::erase_if(rows, clamped);
  }

  // `ids` are those of the rows that were kept, in order of arrival.
  void set_ids(std::vector<Id> ids) { ids_ = std::move(ids); }
  std::vector<Id> take_ids() { return std::move(ids_); }

  // Nothing for an event that was dropped.
  [[nodiscard]] OptionalId<Id> id_of(std::uint32_t arrival) const {
    if (dropped_.empty()) return ids_[arrival];
    const auto later = std::ranges::lower_bound(dropped_, arrival);
    if (later != dropped_.end() && *later == arrival) return {};
    return ids_[arrival - static_cast<std::size_t>(later - dropped_.begin())];
  }

  // A side table from a column by arrival, which may end early.
  template <typename To>
  [[nodiscard]] SideTable<Id, To> by_id(std::vector<OptionalId<To>> by_arrival) const {
    SideTable<Id, To> values;
    for (std::uint32_t arrival = 0; arrival < by_arrival.size(); ++arrival) {
      if (const auto id = id_of(arrival)) values.set(*id, by_arrival[arrival], ids_.size());
    }
    return values;
  }

 private:
  std::vector<std::uint32_t> dropped_;
  std::vector<Id> ids_;
};

// Sets the entry of the latest of `arrivals` events in a column by arrival.
template <typename Value>
void set_latest(std::vector<Value>& column, std::size_t arrivals, Value value, Value none = {}) {
  while (column.size() < arrivals) append_to_large(column, none);
  column.back() = value;
}

}  // namespace rlinsight
