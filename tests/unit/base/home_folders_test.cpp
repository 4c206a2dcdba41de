#include "rlinsight/base/home_folders.h"

#include <gtest/gtest.h>

namespace rlinsight {
namespace {

std::string with_short_homes(std::string text) {
  shorten_home_folders(text);
  return text;
}

}  // namespace

TEST(HomeFolders, AreShortenedWhereverAPathStarts) {
  EXPECT_EQ(with_short_homes("/home/ada/a.py(7): main;\r\n/root/b.py(1): f"),
            "~/a.py(7): main;\r\n~/b.py(1): f");
  EXPECT_EQ(with_short_homes("<module 'x' from '/Users/ada/x.so'>"), "<module 'x' from '~/x.so'>");
  EXPECT_EQ(with_short_homes("main (/mnt/nfs/home2/ada/home/a.py:3)"), "main (~/home/a.py:3)");
  EXPECT_EQ(with_short_homes("C:\\Users\\ada\\a.py"), "~\\a.py");
  for (const char* path :
       {"/lustre/fs1/portfolios/llm/users/ada/a.py", "/global/homes/a/ada/a.py", "/u/ada/a.py"})
    EXPECT_EQ(with_short_homes(path), "~/a.py");
  EXPECT_EQ(with_short_homes("file:///home/ada/a.py"), "file://~/a.py");
  EXPECT_EQ(with_short_homes("cwd=/home/ada"), "cwd=~");
}

TEST(HomeFolders, OtherPathsStay) {
  for (const char* text :
       {"site/home/views/a.py", "/usr/lib/python3/app/users/models/a.py", "/rootfs/a.py", "/opt/root/a.py",
        "https://example.org/home/page", "/home", "/home/", "~/a.py", ""})
    EXPECT_EQ(with_short_homes(text), text);
}

}  // namespace rlinsight
