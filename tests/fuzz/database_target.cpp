// Mutated pages would only test SQLite, so a database is given as text, and built here:
//
//   #TABLE COLUMN COLUMN    starts a table
//   CELL|CELL               is a row; an empty cell is NULL
//   !OFFSET BYTES           overwrites bytes of the finished file; without BYTES, it cuts the file there
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "rlinsight/base/text.h"
#include "targets.h"
#include "views.h"

namespace rlinsight::fuzz {
namespace {

using Insertion = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

// Null if SQLite refuses the table. As in real files, a column called id is the key of its rows.
Insertion create_table(sqlite3* database, std::string_view line) {
  std::vector<std::string> names;
  for (const std::string_view word : split(line, ' ')) {
    std::string name(word);
    std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
    names.push_back(fmt::format("\"{}\"{}", name, name == "id" ? " INTEGER PRIMARY KEY" : ""));
  }
  sqlite3_stmt* insertion = nullptr;
  if (names.size() > 1) {
    const std::string table = names.front();
    names.erase(names.begin());
    sqlite3_exec(database, fmt::format("CREATE TABLE {}({})", table, joined(names, ",")).c_str(), nullptr,
                 nullptr, nullptr);
    const std::string marks = joined(std::vector<std::string>(names.size(), "?"), ",");
    sqlite3_prepare_v2(database, fmt::format("INSERT INTO {} VALUES({})", table, marks).c_str(), -1,
                       &insertion, nullptr);
  }
  return {insertion, &sqlite3_finalize};
}

void insert_row(sqlite3_stmt* insertion, std::string_view line) {
  sqlite3_reset(insertion);
  sqlite3_clear_bindings(insertion);
  int column = 0;
  for (const std::string_view cell : split(line, '|')) {
    ++column;
    const auto size = static_cast<int>(cell.size());
    if (const auto number = parse_integer(cell)) {
      sqlite3_bind_int64(insertion, column, *number);
    } else if (cell.ends_with(".5")) {
      sqlite3_bind_double(insertion, column, std::strtod(std::string(cell).c_str(), nullptr));
    } else if (cell.find('\0') != std::string_view::npos) {
      sqlite3_bind_blob(insertion, column, cell.data(), size, nullptr);
    } else if (!cell.empty()) {
      sqlite3_bind_text(insertion, column, cell.data(), size, nullptr);
    }
  }
  sqlite3_step(insertion);
}

void damage(std::string& file, std::string_view line) {
  const std::size_t blank = line.find(' ');
  const auto offset = parse_integer(line.substr(0, blank));
  if (!offset || file.empty()) return;
  const std::size_t at = static_cast<std::size_t>(*offset) % file.size();
  if (blank == std::string_view::npos) return file.resize(at);
  file.replace(at, line.size() - blank - 1, line.substr(blank + 1));
}

std::string database_of(std::string_view text) {
  sqlite3* opened = nullptr;
  sqlite3_open(":memory:", &opened);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, &sqlite3_close);
  // So small that a few rows fill several pages.
  sqlite3_exec(opened, "PRAGMA page_size = 512", nullptr, nullptr, nullptr);
  const std::vector<std::string_view> lines = split(text, '\n');
  Insertion insertion(nullptr, &sqlite3_finalize);
  for (const std::string_view line : lines) {
    if (line.starts_with('#')) {
      insertion = create_table(opened, line.substr(1));
    } else if (insertion && !line.empty() && !line.starts_with('!')) {
      insert_row(insertion.get(), line);
    }
  }
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, decltype(&sqlite3_free)> bytes(
      sqlite3_serialize(opened, "main", &size, 0), &sqlite3_free);
  std::string file(bytes.get(), bytes.get() + (bytes ? size : 0));
  for (const std::string_view line : lines) {
    if (line.starts_with('!')) damage(file, line.substr(1));
  }
  return file;
}

}  // namespace

bool read_databases(std::string_view input) {
  Files files = split_files(input, {"worker_process_1.sqlite", "worker_process_2.sqlite",
                                    "a_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_0.db",
                                    "b_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_1.db"});
  for (auto& [name, bytes] : files) bytes = database_of(bytes);
  const FileTree tree = write_files(files);
  show_memory(tree);
  show_flame(tree);
  return show_timeline(tree);
}

}  // namespace rlinsight::fuzz
