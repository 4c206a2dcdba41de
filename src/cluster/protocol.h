#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rlinsight/base/error.h"

// The root sends a process an Order. It gets a Reply for each item, and then one that ends the order.
namespace rlinsight::protocol {

struct Order {
  std::string task;
  std::string settings;
  std::vector<std::string> items;
  unsigned jobs = 1;
};

struct Reply {
  enum class Kind : std::uint8_t { Result, Done, Failed } kind = Kind::Done;
  std::size_t item = 0;  // its place in the order
  std::string bytes;     // the result, or why the order failed
  ExitCode code = ExitCode::Failed;
};

}  // namespace rlinsight::protocol
