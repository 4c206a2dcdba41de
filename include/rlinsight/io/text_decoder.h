#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

// The one place where bytes become text. ICU reads the byte-order mark and converts from the encoding that it
// names. Nothing is guessed: bytes without a mark pass unchanged, and so does UTF-8 after its mark.
namespace rlinsight {

// Streams bytes as UTF-8 without a mark. A character that the end of the data cuts in two is left out.
class TextDecoder {
 public:
  // Fills its argument unless the data ends first, and returns the count.
  using Source = std::function<std::size_t(std::span<char>)>;

  explicit TextDecoder(Source source);
  ~TextDecoder();
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;

  // Fills `out` unless the data ends first. The first read needs room for a mark: 4 bytes. Throws Error.
  std::size_t read(std::span<char> out);

  // True once the first read has found no mark.
  [[nodiscard]] bool passes_unchanged() const { return unmarked_; }

 private:
  class Converter;

  std::size_t read_first(std::span<char> out);

  Source source_;
  std::unique_ptr<Converter> converter_;  // none for UTF-8
  bool started_ = false;
  bool unmarked_ = false;
};

// The same for bytes that are in memory.
std::string decoded_text(std::string_view bytes);

// For a line of decoded text: after `cat a.txt b.txt`, the first line of b.txt still has its mark.
std::string_view without_mark(std::string_view line);

}  // namespace rlinsight
