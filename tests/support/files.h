#pragma once

#include <sqlite3.h>
#include <zlib.h>

#include <filesystem>
#include <stdexcept>
#include <string>

namespace rlinsight::testing {

inline std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

inline void write_database(const std::filesystem::path& path, const std::string& sql) {
  std::filesystem::create_directories(path.parent_path());
  sqlite3* connection = nullptr;
  sqlite3_open(path.c_str(), &connection);
  const int status =
      sqlite3_exec(connection, ("PRAGMA synchronous=OFF;" + sql).c_str(), nullptr, nullptr, nullptr);
  const std::string message = sqlite3_errmsg(connection);
  sqlite3_close(connection);
  if (status != SQLITE_OK) throw std::runtime_error(message);
}

}  // namespace rlinsight::testing
