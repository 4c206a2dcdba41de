#include "kernel_kinds.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace rlinsight {
namespace {

// A bare "reduce" or "dispatch" would catch compute kernels, so each entry names a library or its kernel.
constexpr std::array<std::string_view, 15> kCommunicationWords{
    "nccl",
    "rccl",
    "msccl",  // NVIDIA's, AMD's and Microsoft's collectives
    "nvshmem",
    "deep_ep::",
    "dpsk::ep::",  // expert-parallel dispatch and combine
    "cross_device_reduce",
    "quickreduce::",  // vLLM's and SGLang's own all-reduce
    "multimem_all_",
    "multimem_one_shot_",
    "multimem_broadcast",
    "one_shot_all_reduce",  // symmetric memory
    "two_shot_all_reduce",
    "allreduce_fusion_kernel",
    "trtllm_allreduce",
};

// After a letter, the word is part of another: "funccleanup" is no NCCL kernel.
bool has_word(std::string_view name, std::string_view word) {
  for (std::size_t at = name.find(word); at != std::string_view::npos; at = name.find(word, at + 1)) {
    if (at == 0 || std::isalpha(static_cast<unsigned char>(name[at - 1])) == 0) return true;
  }
  return false;
}

}  // namespace

WorkKind kind_of_kernel(std::string_view name) {
  const bool communicates = std::ranges::any_of(
      kCommunicationWords, [name](std::string_view word) { return has_word(name, word); });
  return communicates ? WorkKind::Comm : WorkKind::Compute;
}

}  // namespace rlinsight
