#include "rlinsight/io/find_text.h"

#include <gtest/gtest.h>

#include <string>

namespace rlinsight {

TEST(FindText, AgreesWithTheStandardLibraryAtEveryPlaceAndLength) {
  for (const std::string part : {"\"ts\"", "alg_type", "\"wait_on_cuda_event_record_corr_id\""}) {
    // It differs in one letter, which the first look does not compare.
    std::string decoy = part;
    decoy.back() = '!';
    for (std::size_t before = 0; before < 70; ++before) {
      for (const std::size_t after : {0U, 1U, 17U, 40U}) {
        const std::string text = std::string(decoy).append(before, ' ').append(part).append(after, ' ');
        for (const std::string& tried :
             {text, text.substr(decoy.size()), text.substr(0, text.size() - after - 1)})
          ASSERT_EQ(find_text(tried, part), tried.find(part)) << tried;
      }
    }
  }
}

}  // namespace rlinsight
