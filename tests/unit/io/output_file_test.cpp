#include "rlinsight/io/output_file.h"

#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "rlinsight/base/error.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/process.h"
#include "rlinsight/io/scratch_folder.h"
#include "support/temp_folder.h"

namespace rlinsight {
namespace {

TEST(OutputSet, FilesAppearOnlyWhenCommitted) {
  testing::TempFolder folder;
  const auto page = folder.write("page", "old");
  const auto deep = folder.path() / "a/b" / std::string(255, 'n');
  OutputSet set;
  set.add(page, "new");
  set.add(deep, "deep");
  EXPECT_EQ(read_head(page, 9), "old");
  EXPECT_FALSE(std::filesystem::exists(deep));
  set.commit();
  EXPECT_EQ(read_head(page, 9), "new");
  EXPECT_EQ(read_head(deep, 9), "deep");
}

TEST(OutputSet, SaysWhenRenamingFailsHalfWay) {
  const testing::TempFolder folder;
  OutputSet set;
  for (const char* name : {"first", "second", "third"}) set.add(folder.path() / name, "new");
  std::filesystem::create_directory(folder.path() / "second");
  EXPECT_THAT([&] { set.commit(); }, ::testing::ThrowsMessage<Error>(::testing::HasSubstr("Only a part")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

void stage_files_until_another_thread_is_signalled(const std::filesystem::path& folder) {
  static_cast<void>(std::signal(SIGTERM, SIG_DFL));
  end_cleanly_on_signals();
  OutputSet set;
  std::jthread other;
  for (int number = 0; number < 100'000; ++number) {
    set.add(folder / "new" / std::to_string(number), "bytes");
    if (number == 20) other = std::jthread([] { static_cast<void>(std::raise(SIGTERM)); });
  }
}

TEST(OutputSetDeathTest, ASignalInAnotherThreadLeavesNothing) {
  const testing::TempFolder folder;
  EXPECT_EXIT(stage_files_until_another_thread_is_signalled(folder.path()),
              ::testing::KilledBySignal(SIGTERM), "stopped by SIGTERM");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

void fill_scratch_and_be_signalled(const std::filesystem::path& parent) {
  setenv("TMPDIR", parent.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): this process has one thread
  static_cast<void>(std::signal(SIGTERM, SIG_DFL));
  end_cleanly_on_signals();
  ScratchFolder scratch;
  const std::filesystem::path copy = scratch.copy(scratch.store("a/b/first", "bytes"), "second");
  if (read_head(copy, 9) == "bytes" && !std::filesystem::is_empty(parent))
    static_cast<void>(std::raise(SIGTERM));
}

TEST(ScratchFolderDeathTest, ASignalLeavesNothing) {
  const testing::TempFolder folder;
  EXPECT_EXIT(fill_scratch_and_be_signalled(folder.path()), ::testing::KilledBySignal(SIGTERM),
              "stopped by SIGTERM");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace rlinsight
