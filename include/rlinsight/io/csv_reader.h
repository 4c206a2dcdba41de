#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/time.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight {

// Streams a table as a profiler writes it or a spreadsheet saves it again: UTF-8 or UTF-16, any line ending,
// commas, semicolons, tabs or bars, a title above the header, empty rows, and either decimal mark.
//
// A row is one line, so that a stray quote costs that row and not the rest of the file.
class CsvReader {
 public:
  // The header is the first line that has a column whose key starts with `known_key`. Throws Error.
  CsvReader(const std::filesystem::path& path, std::string_view known_key);

  // The lowercase letters and digits of each column's title: "sizekb" for "Size(KB)". Empty without a header.
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }

  [[nodiscard]] const std::vector<std::string>& titles() const { return titles_; }

  // Moves to the next row that is neither empty nor the header again. False at the end.
  bool next();
  // Without quotes and surrounding blanks. They live until the next row is read.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  [[nodiscard]] std::uint64_t line() const { return line_; }

  // How the latest line ends. An editor can leave the last line without an end, but only a cut leaves half of
  // a CRLF.
  enum class LineEnd : std::uint8_t { Whole, None, Half };
  [[nodiscard]] LineEnd line_end() const { return latest_end_; }
  // The row's last cell has a quote that is not closed.
  [[nodiscard]] bool in_quotes() const { return in_quotes_; }

  // An ambiguous number such as "1,234" is read with the decimal mark that the table's other numbers have.
  [[nodiscard]] std::optional<double> number(std::string_view cell) const;
  [[nodiscard]] std::optional<Nanos> microseconds(std::string_view cell) const;

  [[nodiscard]] StreamDamage damage() const { return stream_.damage(); }
  [[nodiscard]] bool over_limit() const { return over_limit_; }

 private:
  bool refill();
  bool read_line(std::span<char>& line);
  void split_cells(std::span<char> line);
  void find_header(std::string_view known_key);
  void find_decimal_mark();
  [[nodiscard]] std::string plain_number(std::string_view cell) const;

  InputStream stream_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool over_limit_ = false;
  char line_end_ = '\n';
  LineEnd latest_end_ = LineEnd::Whole;
  bool in_quotes_ = false;
  char separator_ = ',';
  char decimal_mark_ = '.';
  std::uint64_t line_ = 0;
  std::vector<std::string> titles_;
  std::vector<std::string> keys_;
  std::vector<std::string_view> cells_;
};

}  // namespace rlinsight
