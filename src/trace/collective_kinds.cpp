#include "collective_kinds.h"

#include <array>
#include <span>
#include <string>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct KindWord {
  std::string_view word;
  CollectiveKind kind;
};

// The first match counts, so "reducescatter" stands before "reduce".
constexpr std::array<KindWord, 9> kDistinctWords{{
    {"reducescatter", CollectiveKind::ReduceScatter},
    {"allreduce", CollectiveKind::AllReduce},
    {"crossdevicereduce", CollectiveKind::AllReduce},  // vLLM's
    {"allgather", CollectiveKind::AllGather},
    {"alltoall", CollectiveKind::AllToAll},
    {"broadcast", CollectiveKind::Broadcast},
    {"sendrecv", CollectiveKind::SendReceive},
    {"nccldevkernelreduce", CollectiveKind::Reduce},
    {"ncclkernelreduce", CollectiveKind::Reduce},
}};

// In a kernel's name these can mean anything, as in "deep_ep::intranode::barrier".
constexpr std::array<KindWord, 8> kCallWords{{
    {"bcast", CollectiveKind::Broadcast},
    {"barrier", CollectiveKind::Barrier},
    {"reduce", CollectiveKind::Reduce},
    {"gather", CollectiveKind::Gather},
    {"scatter", CollectiveKind::Scatter},
    {"send", CollectiveKind::Send},
    {"recv", CollectiveKind::Receive},
    {"receive", CollectiveKind::Receive},
}};

CollectiveKind kind_by_word(std::string_view name, std::span<const KindWord> words) {
  std::string letters = lowercase(name.substr(0, name.find('<')));
  std::erase(letters, '_');
  for (const KindWord& row : words) {
    if (contains(letters, row.word)) return row.kind;
  }
  return CollectiveKind::Unknown;
}

}  // namespace

CollectiveKind kind_of_call(std::string_view name) {
  const CollectiveKind kind = kind_by_word(name, kDistinctWords);
  return kind == CollectiveKind::Unknown ? kind_by_word(name, kCallWords) : kind;
}

CollectiveKind kind_of_collective_kernel(std::string_view name) { return kind_by_word(name, kDistinctWords); }

// The count of an all-to-all is that for one peer, or the first of several, and so tells no buffer's size.
void set_size_per_rank(CollectiveCall& call, std::optional<std::int64_t> bytes) {
  using enum CollectiveKind;
  const bool is_both = call.kind == AllReduce || call.kind == Broadcast || call.kind == Reduce;
  if (is_both || call.kind == AllGather || call.kind == Gather || call.kind == Send) call.input_bytes = bytes;
  if (is_both || call.kind == ReduceScatter || call.kind == Scatter || call.kind == Receive)
    call.output_bytes = bytes;
}

}  // namespace rlinsight
