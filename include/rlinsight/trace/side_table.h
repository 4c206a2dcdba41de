#pragma once

#include "rlinsight/base/id_table.h"

namespace rlinsight {

// What the rows of another table refer to. It may be empty if none refers to anything, which saves
// the memory.
template <typename Id, typename To>
class SideTable : public IdTable<Id, OptionalId<To>> {
 public:
  using Table = IdTable<Id, OptionalId<To>>;
  using Table::Table;

  OptionalId<To> operator[](Id id) const { return this->has(id) ? Table::operator[](id) : OptionalId<To>(); }
  // The other table has so many rows.
  void set(Id id, OptionalId<To> to, std::size_t rows) {
    if (!to) return;
    if (this->size() < rows) this->resize(rows);
    Table::operator[](id) = to;
  }
};

}  // namespace rlinsight
