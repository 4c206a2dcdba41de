#include <gmock/gmock.h>

#include "views/timeline/perfetto/tracks.h"

namespace rlinsight::perfetto {
namespace {

TEST(PerfettoSize, WarnsOnlyAboveTheLimitOfABrowser) {
  EXPECT_FALSE(too_large_for_browser(5'000'000));
  EXPECT_THAT(too_large_for_browser(12'340'000).value_or(""), ::testing::HasSubstr("12.3 million events"));
}

}  // namespace
}  // namespace rlinsight::perfetto
