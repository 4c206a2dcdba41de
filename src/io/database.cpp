#include "rlinsight/io/database.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "database_uri.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/scratch_folder.h"
#include "row_reader.h"

namespace rlinsight {
namespace {

namespace fs = std::filesystem;

// The file's size according to its header.
std::uint64_t promised_size(const fs::path& path) {
  const std::string header = read_head(path, 100);
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::uint64_t value = 0;
    for (const char byte : header.substr(at, bytes)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  };
  if (header.size() < 100) return 100;
  return number(28, 4) * (number(16, 2) == 1 ? 65536 : number(16, 2));
}

// SQLite writes the journal beside the real file. A copy may have put it beside a link to that.
std::optional<fs::path> journal_of(const fs::path& path) {
  std::error_code absent;
  for (const fs::path& place : {fs::canonical(path, absent), path}) {
    const std::string plain(without_compression(place.native()));
    for (const std::string& journal :
         {plain + "-wal", plain + "-wal" + place.native().substr(plain.size())}) {
      if (!place.empty() && fs::file_size(journal, absent) > 0 && !absent) return journal;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string database_uri(const fs::path& path, std::string_view options) {
  std::string uri = "file:";
  for (const char byte : fs::absolute(path).string()) {
    const auto value = static_cast<unsigned char>(byte);
    uri += std::isalnum(value) != 0 || byte == '/' ? std::string(1, byte) : fmt::format("%{:02X}", value);
  }
  return uri += options;
}

struct Database::State {
  std::optional<ScratchFolder> scratch;  // holds a copy, when the file is compressed or has a journal
  RowReader rows;
  std::set<std::string, std::less<>> tables;
  std::uint64_t size = 0;
  std::uint64_t missing_bytes = 0;
  std::vector<std::string> damaged_tables;

  // SQLite reads pages in any order, and rows that are still in a write-ahead log only by writing beside it.
  fs::path plain_copy(const fs::path& file, const std::optional<fs::path>& journal) {
    ScratchFolder& folder = scratch.emplace();
    const auto copy = [&](const fs::path& source, const fs::path& name) {
      InputStream stream(source);
      std::string block(std::size_t{256} << 10U, '\0');
      fs::path path = folder.write(
          name, [&] { return std::string_view(block).substr(0, stream.read(block.data(), block.size())); });
      if (stream.damage() == StreamDamage::Corrupt) damaged_tables.emplace_back("its bytes");
      return path;
    };
    if (journal) {
      copy(*journal, "copy-wal");
      folder.store("copy-shm", "");  // SQLite would create it, and then a signal would not remove it
    }
    return copy(file, "copy");
  }
};

Database::Database(const fs::path& file) : state_(std::make_unique<State>()) {
  const std::optional<fs::path> journal = journal_of(file);
  const fs::path path =
      journal || InputStream(file).is_compressed() ? state_->plain_copy(file, journal) : file;
  const bool has_journal = journal.has_value();
  std::error_code absent;
  const std::uint64_t promised = promised_size(path);
  state_->size = fs::file_size(path, absent);
  if (!has_journal && promised > state_->size) state_->missing_bytes = promised - state_->size;

  state_->rows = RowReader(database_uri(path, has_journal ? "?mode=ro" : "?mode=ro&immutable=1"));
  const bool listed =
      state_->rows.query("SELECT name FROM sqlite_master WHERE type = 'table'",
                         [this](Row row) { state_->tables.emplace(row[0].text.value_or("")); });
  if (!listed && state_->tables.empty()) {
    throw Error(state_->missing_bytes > 0
                    ? fmt::format("the database is cut off after {} of {} bytes", state_->size, promised)
                    : fmt::format("the database cannot be read: {}", state_->rows.last_error()));
  }
  if (!listed) state_->damaged_tables.emplace_back("the list of tables");
}

Database::~Database() = default;

bool Database::has_table(std::string_view table) const { return state_->tables.contains(table); }

void Database::scan(std::string_view table, const std::vector<std::string_view>& columns,
                    const std::function<void(Row)>& visit) {
  if (!has_table(table)) return;
  std::set<std::string, std::less<>> present;
  const bool described = state_->rows.query(fmt::format("PRAGMA table_info(\"{}\")", table), [&](Row row) {
    present.insert(lowercase(row[1].text.value_or("")));
  });
  std::vector<std::string> selected;
  selected.reserve(columns.size());
  for (const std::string_view column : columns) {
    selected.push_back(present.contains(lowercase(column)) ? fmt::format("\"{}\"", column) : "NULL");
  }
  if (!described || !state_->rows.scan(table, joined(selected, ", "), !present.contains(kRowId), visit))
    state_->damaged_tables.emplace_back(table);
}

Diagnostics Database::diagnostics(std::string_view file) const {
  if (state_->missing_bytes > 0) {
    return {diagnose(problems::kCutFile, file,
                     fmt::format("the database is cut off after {} of {} bytes", state_->size,
                                 state_->size + state_->missing_bytes))};
  }
  if (state_->damaged_tables.empty()) return {};
  return {diagnose(problems::kCorruptFile, file,
                   "the database is damaged in " + joined(state_->damaged_tables, ", "),
                   state_->damaged_tables.size())};
}

}  // namespace rlinsight
