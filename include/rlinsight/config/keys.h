#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rlinsight::config {

enum class Kind : std::uint8_t {
  Flag,
  Integer,
  Number,
  Numbers,  // ranks or steps: 0-7,16
  Choice,
  Choices,  // a list; commas separate items even without brackets
  Names,    // likewise, of any words
  Word,     // one word, which its view checks
  Path,
  Paths,  // a list; without brackets it is one item, commas and all
  Texts,  // likewise
};

struct Key {
  std::string_view name;
  Kind kind;
  std::string_view fallback;  // the default; empty means null
  std::string_view help;
  std::vector<std::string> choices;
  double min = 0;  // inclusive bounds of an Integer or a Number
  double max = 0;
};

inline constexpr std::string_view kPresetKey = "preset";
inline constexpr std::string_view kFileKey = "config_path";
inline constexpr std::string_view kViewsKey = "pipeline.views";

// Every key of the program. It drives parsing, --help, --cfg, the man page and the completion.
struct KeyTable {
  std::vector<Key> keys;           // those of one section stand together
  std::vector<std::string> views;  // each owns the keys that start with its name

  [[nodiscard]] const Key* find(std::string_view name) const;
  // The view that a key or a section belongs to, if any.
  [[nodiscard]] std::optional<std::string> view_of(std::string_view name) const;
  // True for "input" and "VIEW.parser".
  [[nodiscard]] bool is_section(std::string_view name) const;
};

bool takes_list(Kind kind);
// What a key accepts, in words: "an integer from 1 to 4096".
std::string accepted_values(const Key& key);

}  // namespace rlinsight::config
