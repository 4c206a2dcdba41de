#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

namespace rlinsight {

// The cases of tests/rules/NAME.json, which the viewer's tests check too.
inline nlohmann::json rule_cases(const std::string& name) {
  nlohmann::json cases =
      nlohmann::json::parse(std::ifstream(RLINSIGHT_SOURCE_DIR "/tests/rules/" + name + ".json"));
  if (cases.empty()) throw std::runtime_error(name + ".json has no cases");
  return cases;
}

}  // namespace rlinsight
