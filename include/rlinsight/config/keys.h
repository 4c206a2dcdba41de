#pragma once

#include <cstdint>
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

// A view owns the keys that start with its name, and the preset of that name.
struct View {
  std::string_view name;
  std::string_view (*preset)() = nullptr;
};

inline constexpr std::string_view kPresetKey = "preset";
inline constexpr std::string_view kFileKey = "config_path";
inline constexpr std::string_view kViewsKey = "pipeline.views";

const std::vector<Key>& all_keys();
const Key* find_key(std::string_view name);
// The view that a key or a section belongs to, if any.
const View* view_of(std::string_view name);
// True for "timeline" and "timeline.parser".
bool is_section(std::string_view name);
bool takes_list(Kind kind);
// What a key accepts, in words: "an integer from 1 to 4096".
std::string accepted_values(const Key& key);

}  // namespace rlinsight::config
