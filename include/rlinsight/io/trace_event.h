#pragma once

#include <optional>
#include <string_view>

#include "rlinsight/base/time.h"

namespace rlinsight {

// One event of the Chrome trace format. Its text is still escaped, and lives until the next event is read.
struct TraceEvent {
  char phase = 0;
  std::string_view name;
  std::string_view category;
  std::string_view pid;
  std::string_view tid;
  std::string_view args;  // with its braces
  std::optional<Nanos> start;
  std::optional<Nanos> duration;
};

// An event that a helper thread read ahead of the reader, and the text that it stands for.
struct ScannedEvent {
  const char* from = nullptr;
  const char* to = nullptr;
  TraceEvent event;
};

}  // namespace rlinsight
