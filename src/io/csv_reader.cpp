#include "rlinsight/io/csv_reader.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight {
namespace csv {
namespace {

constexpr std::size_t kChunk = std::size_t{256} << 10U;
constexpr std::uint64_t kLinesAboveHeader = 50;
// More than a spreadsheet has. A line of nothing but separators would otherwise take 16 times its size.
constexpr std::size_t kMostCells = std::size_t{1} << 15U;
// Longer than any double written in full. Removing the grouping takes quadratic time.
constexpr std::size_t kLongestNumber = 1024;

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

std::string_view without_blanks(const char* start, const char* end) {
  while (start < end && is_blank(*start)) ++start;
  while (start < end && is_blank(end[-1])) --end;
  return {start, end};
}

char* find_letter(char* start, char* end, char letter) {
  if (start >= end) return end;
  void* const found = std::memchr(start, letter, static_cast<std::size_t>(end - start));
  return found == nullptr ? end : static_cast<char*>(found);
}

// Unescapes in place, and leaves `at` after the closing quote.
std::string_view unquote(char*& at, const char* end, bool& is_open) {
  is_open = true;
  char* const start = ++at;
  char* out = start;
  while (at < end) {
    if (*at == '"') {
      ++at;
      is_open = at != end && *at == '"';
      if (!is_open) break;
    }
    *out++ = *at++;
  }
  return without_blanks(start, out);
}

std::string key_of(std::string_view title) {
  std::string key = lowercase(title);
  std::erase_if(key, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return key;
}

// The decimal mark that a number must have: ',' for "1,5". 0 if it has no mark, or is ambiguous as "1,234"
// is.
char proven_mark(std::string_view number) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const std::size_t first = number.find_first_of(".,");
  if (first != last && number[first] == number[last]) return number[last] == '.' ? ',' : '.';
  const std::string_view whole = number.substr(0, last).substr(number.starts_with('-') ? 1 : 0);
  const bool could_group =
      number.size() - last == 4 && !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  return could_group ? '\0' : number[last];
}

// Whether every `mark` is followed by exactly three digits.
bool groups_thousands(std::string_view number, char mark) {
  for (std::size_t at = number.find(mark); at != std::string_view::npos; at = number.find(mark, at + 1)) {
    const std::string_view rest = number.substr(at + 1);
    if (std::ranges::find_if_not(rest, is_digit) - rest.begin() != 3) return false;
  }
  return true;
}

std::optional<double> whole_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

// The profiler's own spelling: up to 16 digits, a point and three decimals.
std::optional<Nanos> profiler_time(std::string_view cell) {
  if (cell.size() < 8 || cell.size() > 20 || cell[cell.size() - 4] != '.') return std::nullopt;
  std::uint64_t value = 0;
  for (const std::string_view part : {cell.substr(0, cell.size() - 4), cell.substr(cell.size() - 3)}) {
    for (const char letter : part) {
      if (!is_digit(letter)) return std::nullopt;
      value = value * 10 + static_cast<std::uint64_t>(letter - '0');
    }
  }
  return value <= kLatestTime ? std::optional(static_cast<Nanos>(value)) : std::nullopt;
}

}  // namespace
}  // namespace csv

CsvReader::CsvReader(const std::filesystem::path& path, std::string_view known_key) : stream_(path) {
  refill();
  if (!contains(buffer_, "\n") && contains(buffer_, "\r")) line_end_ = '\r';
  find_header(known_key);
  if (!keys_.empty()) find_decimal_mark();
}

bool CsvReader::refill() {
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  over_limit_ = kept >= kMaxRecordBytes;
  if (over_limit_) return false;
  // Doubling keeps the rescans of one long line linear in its length.
  const std::size_t wanted = std::max(csv::kChunk, kept);
  buffer_.resize(kept + wanted);
  const std::size_t got = stream_.read(buffer_.data() + kept, wanted);
  buffer_.resize(kept + got);
  return got > 0;
}

bool CsvReader::read_line(std::span<char>& line) {
  std::size_t end = buffer_.find(line_end_, position_);
  while (end == std::string::npos && refill()) end = buffer_.find(line_end_, position_);
  if (position_ >= buffer_.size() || over_limit_) return false;
  latest_end_ = LineEnd::Whole;
  if (end == std::string::npos) latest_end_ = buffer_.back() == '\r' ? LineEnd::Half : LineEnd::None;
  end = std::min(end, buffer_.size());
  line = {buffer_.data() + position_, end - position_};
  position_ = std::min(end + 1, buffer_.size());
  ++line_;
  return true;
}

void CsvReader::split_cells(std::span<char> line) {
  cells_.clear();
  in_quotes_ = false;
  char* const end = line.data() + line.size();
  for (char* at = line.data();; ++at) {
    while (at < end && *at == ' ') ++at;
    const char* const start = at;
    const bool takes_the_rest = cells_.size() == csv::kMostCells;
    const bool quoted = at < end && *at == '"' && !takes_the_rest;
    if (quoted) cells_.push_back(csv::unquote(at, end, in_quotes_));
    at = takes_the_rest ? end : csv::find_letter(at, end, separator_);
    if (!quoted) cells_.push_back(csv::without_blanks(start, at));
    if (at == end) return;
  }
}

void CsvReader::find_header(std::string_view known_key) {
  const auto is_known = [&](std::string_view cell) { return csv::key_of(cell).starts_with(known_key); };
  for (std::span<char> line; line_ < csv::kLinesAboveHeader && read_line(line);) {
    for (const char separator : {',', ';', '\t', '|'}) {
      separator_ = separator;
      std::string copy(line.begin(), line.end());
      split_cells(copy);
      if (cells_.size() < 2 || !std::ranges::any_of(cells_, is_known)) continue;
      while (cells_.back().empty()) cells_.pop_back();
      titles_.assign(cells_.begin(), cells_.end());
      for (const std::string& title : titles_) keys_.push_back(csv::key_of(title));
      cells_.clear();
      return;
    }
  }
  cells_.clear();
}

// Times that a spreadsheet took for text keep their point, so one decimal comma outweighs any points.
void CsvReader::find_decimal_mark() {
  bool saw_point = false;
  bool saw_comma = false;
  for (const std::string_view line :
       split(std::string_view(buffer_).substr(position_, csv::kChunk / 8), line_end_)) {
    std::string copy(line);
    split_cells(copy);
    // The last line may be cut, and a broken row proves nothing.
    if (cells_.size() < keys_.size()) continue;
    for (const std::string_view cell : cells_) {
      if (cell.find_first_not_of("0123456789.,-") != std::string_view::npos) continue;
      const char mark = csv::proven_mark(cell);
      saw_point |= mark == '.';
      saw_comma |= mark == ',';
    }
  }
  cells_.clear();
  decimal_mark_ = saw_comma || (!saw_point && separator_ == ';') ? ',' : '.';
}

bool CsvReader::next() {
  for (std::span<char> line; read_line(line);) {
    split_cells(line);
    const bool is_header =
        cells_.size() >= titles_.size() && std::equal(titles_.begin(), titles_.end(), cells_.begin());
    // Old programs end a text file with Ctrl-Z.
    const auto is_empty = [](std::string_view cell) { return cell.empty() || cell == "\x1A"; };
    if (!is_header && !std::ranges::all_of(cells_, is_empty)) return true;
  }
  return false;
}

// With a decimal point and no grouping. Empty if its marks make no sense.
std::string CsvReader::plain_number(std::string_view cell) const {
  if (cell.size() > csv::kLongestNumber) return {};
  std::string text(cell);
  for (const std::string_view minus = "\xE2\x88\x92"; text.starts_with(minus);)
    text.replace(0, minus.size(), "-");
  // Spaces of any width and apostrophes only ever group digits, or mark a cell as text.
  for (const std::string_view filler : {"\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99", " ", "'"}) {
    for (std::size_t at = text.find(filler); at != std::string::npos; at = text.find(filler, at))
      text.erase(at, filler.size());
  }
  if (text.starts_with('+')) text.erase(0, 1);
  const char proven = csv::proven_mark(text);
  const char grouping = (proven != 0 ? proven : decimal_mark_) == '.' ? ',' : '.';
  if (!csv::groups_thousands(text, grouping)) return {};
  std::erase(text, grouping);
  std::ranges::replace(text, ',', '.');
  return text;
}

std::optional<double> CsvReader::number(std::string_view cell) const {
  const auto value = decimal_mark_ == '.' ? csv::whole_number(cell) : std::nullopt;
  return value ? value : csv::whole_number(plain_number(cell));
}

std::optional<Nanos> CsvReader::microseconds(std::string_view cell) const {
  const auto time = csv::profiler_time(cell);
  return time ? time : parse_microseconds(plain_number(cell));
}

}  // namespace rlinsight
