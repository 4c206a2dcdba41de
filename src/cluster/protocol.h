#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rlinsight/base/error.h"

// The root sends a process a Request. It gets a Reply for each item, and then a last one: Done or Failed.
namespace rlinsight::protocol {

struct Request {
  std::string task;
  std::string settings;
  std::vector<std::string> items;
  unsigned jobs = 1;
};

struct Reply {
  enum class Kind : std::uint8_t { Result, Done, Failed } kind = Kind::Done;
  std::size_t item = 0;  // index into Request::items
  std::string bytes;     // the result, or why the request failed
  ExitCode code = ExitCode::Failed;
};

}  // namespace rlinsight::protocol
