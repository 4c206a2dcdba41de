#include "nvtx_payloads.h"

namespace rlinsight {
namespace {

// Four numbers of eight bytes, of which the first three are the domain, the schema and the payload's size.
constexpr std::size_t kPayloadHeaderBytes = 32;

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) number = number << 8U | static_cast<unsigned char>(bytes[i]);
  return number;
}

}  // namespace

void NvtxPayloads::add_tables(std::vector<NsightTable>& tables) {
  tables.push_back(
      {"NVTX_PAYLOAD_SCHEMA_ENTRIES", {"domainId", "schemaId", "name", "offset"}, [this](Row row) {
         // The first field's offset is null.
         const auto number = [&](std::size_t column) {
           return static_cast<std::uint64_t>(row[column].integer.value_or(0));
         };
         if (row[2].text) offsets_[{number(0), number(1)}].emplace(*row[2].text, number(3));
       }});
}

std::optional<std::uint64_t> NvtxPayloads::field(std::string_view blob, std::string_view name,
                                                 std::size_t bytes) const {
  if (blob.size() < kPayloadHeaderBytes) return std::nullopt;
  const auto schema = offsets_.find({little_endian(blob.substr(0, 8)), little_endian(blob.substr(8, 8))});
  if (schema == offsets_.end()) return std::nullopt;
  const auto offset = schema->second.find(name);
  const std::string_view payload = blob.substr(kPayloadHeaderBytes, little_endian(blob.substr(16, 8)));
  if (offset == schema->second.end() || payload.size() < bytes || offset->second > payload.size() - bytes)
    return std::nullopt;
  return little_endian(payload.substr(offset->second, bytes));
}

}  // namespace rlinsight
