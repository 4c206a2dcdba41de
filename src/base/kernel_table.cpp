#include "rlinsight/base/kernel_table.h"

#include <algorithm>
#include <cctype>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// "funccleanup" is no NCCL kernel, but "allreduceAivKernel" has the word "AivKernel".
bool starts_word(std::string_view name, std::size_t at) {
  if (at == 0) return true;
  const auto before = static_cast<unsigned char>(name[at - 1]);
  const auto first = static_cast<unsigned char>(name[at]);
  return std::isalpha(before) == 0 || std::isalpha(first) == 0 ||
         (std::islower(before) != 0 && std::isupper(first) != 0);
}

}  // namespace

bool KernelTable::communicates(std::string_view kernel) const {
  const std::string letters = lowercase(kernel);
  const auto rule = std::find_if(rules.rbegin(), rules.rend(), [&](const KernelRule& one) {
    const std::string word = lowercase(one.word);
    std::size_t at = letters.find(word);
    while (at != std::string::npos && !starts_word(kernel, at)) at = letters.find(word, at + 1);
    return at != std::string::npos;
  });
  return rule != rules.rend() && rule->communicates;
}

}  // namespace rlinsight
