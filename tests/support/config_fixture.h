#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/app/keys.h"
#include "rlinsight/base/error.h"
#include "support/temp_folder.h"

namespace rlinsight {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Strings = std::vector<std::string>;

// The message with which the arguments are refused as wrong usage.
inline std::string refusal(const Strings& arguments) {
  try {
    const Config config = load_config(arguments);
    stage_table_of(config);
    kernel_table_of(config);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ExitCode::Usage);
    return error.what();
  }
  return "accepted";
}

class ConfigFixture : public ::testing::Test {
 protected:
  // Writes run.yaml and returns the override that points `key` at it.
  std::string file(std::string_view text, const std::string& key = "config_path") {
    return key + '=' + folder_.write("run.yaml", text).string();
  }

 private:
  testing::TempFolder folder_;
};

// Sets an environment variable for one test.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_value_ = old;
    setenv(name, value, 1);
  }
  ~ScopedVariable() { old_value_ ? setenv(name_, old_value_->c_str(), 1) : unsetenv(name_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> old_value_;
};

}  // namespace rlinsight
