#include "rlinsight/trace/sniffing.h"

#include <algorithm>

#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"

namespace rlinsight {

char first_character(std::string_view head) {
  const std::size_t at = head.find_first_not_of(" \t\r\n");
  return at == std::string_view::npos ? '\0' : head[at];
}

bool starts_event_array(std::string_view head) {
  // py-spy writes the same format, but holds samples, not events.
  return first_character(head) == '[' && contains(head, "\"ph\"") && contains(head, "\"pid\"") &&
         !contains(head.substr(0, 1024), "\"py-spy\"");
}

bool has_any_table(const InputFile& file, std::string_view head,
                   std::initializer_list<std::string_view> tables) {
  if (!is_database(head)) return false;
  const Database database(file.path);
  return std::ranges::any_of(tables, [&](std::string_view table) { return database.has_table(table); });
}

}  // namespace rlinsight
