#include "json_lists.h"

#include "rlinsight/base/text.h"

namespace rlinsight {

std::vector<JsonValue> elements_of(std::string_view array) {
  JsonScanner scanner(array);
  if (!scanner.take('[')) return {};
  std::vector<JsonValue> elements;
  for (bool first = true; scanner.next_member(first, ']'); first = false) {
    const auto element = scanner.value(JsonScanner::Place::Array);
    if (!element) return {};
    elements.push_back(*element);
  }
  if (!scanner.take(']')) elements.clear();
  return elements;
}

std::vector<std::int64_t> integers_of(std::string_view array) {
  std::vector<std::int64_t> numbers;
  for (const JsonValue& element : elements_of(array)) {
    const auto number = parse_integer(element.raw);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace rlinsight
