#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "setting.h"

namespace rlinsight::config {

// Gives each key its final value: the last setting of it, with ${key} and ${oc.env:NAME,default} filled in,
// and checked. Settings that were overridden are never evaluated.
class Resolver {
 public:
  Resolver(const KeyTable& table, const Settings& settings);

  [[nodiscard]] const KeyTable& table() const { return table_; }

  const Value& value_of(const Key& key);

 private:
  Value expand_items(const Setting& setting);
  Value expand(const Setting& setting, std::string_view text, int depth);
  Value evaluate(const Setting& setting, std::string_view expression, int depth);
  Value environment_value(const Setting& setting, std::string_view arguments, int depth);

  const KeyTable& table_;
  std::map<const Key*, Setting> winners_;
  std::map<const Key*, Value> resolved_;
  std::vector<std::string> in_progress_;
};

// Text that interpolation turns back into `literal`.
std::string escape_interpolations(std::string_view literal);

}  // namespace rlinsight::config
