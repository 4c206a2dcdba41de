#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "nsight_table.h"

namespace rlinsight {

// Reads the struct that a library attaches to a range, by the schema that the export lists for it. Only an
// export made with --include-blobs=true has them.
class NvtxPayloads {
 public:
  void add_tables(std::vector<NsightTable>& tables);

  // An unsigned field of `bytes` bytes. Nothing if the payload has no such field, or is cut short.
  [[nodiscard]] std::optional<std::uint64_t> field(std::string_view blob, std::string_view name,
                                                   std::size_t bytes) const;

 private:
  using Schema = std::pair<std::uint64_t, std::uint64_t>;  // its domain and id
  std::map<Schema, std::map<std::string, std::uint64_t, std::less<>>> offsets_;
};

}  // namespace rlinsight
