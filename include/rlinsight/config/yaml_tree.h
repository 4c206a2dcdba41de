#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rlinsight::config {

// A YAML value as plain data, with aliases copied in and merge keys (<<) applied. Scalars stay text.
struct YamlNode {
  enum class Shape : std::uint8_t { Null, Scalar, List, Map };

  Shape shape = Shape::Null;
  std::string name;  // the key, for an entry of a map
  std::string text;
  bool quoted = false;
  int line = 0;  // from 1; an entry has the line of its key
  std::vector<YamlNode> children;
};

// The file's one document, which is a map. Refuses bad syntax and repeated keys, naming `file` and the line.
YamlNode parse_yaml(const std::string& text, std::string_view file);

// "run.yaml:7".
std::string place_of(const YamlNode& node, std::string_view file);

// The text of a scalar or of each item of a list. Refuses anything deeper; `name` is for that message.
std::vector<std::string> scalars_of(const YamlNode& node, std::string_view name, std::string_view file);

}  // namespace rlinsight::config
