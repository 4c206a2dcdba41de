#include "files.h"

#include <cerrno>
#include <system_error>

#include "rlinsight/base/error.h"
#include "rlinsight/io/output_file.h"

namespace rlinsight::demo {

void save(const std::filesystem::path& path, std::string_view bytes) {
  OutputSet set;
  set.add(path, bytes);
  set.commit();
}

TextFile::TextFile(std::filesystem::path path) : path_(std::move(path)), file_(nullptr, gzclose) {
  std::filesystem::create_directories(path_.parent_path());
  file_.reset(gzopen(path_.c_str(), path_.extension() == ".gz" ? "wb6" : "wbT"));
  if (!file_) fail();
}

void TextFile::close() {
  flush();
  if (gzclose(file_.release()) != Z_OK) fail();
}

void TextFile::flush() {
  if (gzfwrite(pending_.data(), 1, pending_.size(), file_.get()) != pending_.size()) fail();
  pending_.clear();
}

void TextFile::fail() const {
  throw Error(fmt::format("Cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
}

std::string micros(Nanos time) { return fmt::format("{}.{:03}", time / kMicrosecond, time % kMicrosecond); }

}  // namespace rlinsight::demo
