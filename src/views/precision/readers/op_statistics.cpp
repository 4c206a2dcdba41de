// Flattens each op of a dump.json into its tensors and scalars.
#include <algorithm>
#include <array>
#include <charconv>

#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/msprobe/dump_json.h"

namespace rlinsight::precision {
namespace {

// from_chars knows NaN, Infinity and inf in any case. A boolean tensor has true and false as statistics.
std::optional<double> statistic_in(std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// The members of an object that describes one value, as written.
struct ValueFields {
  std::string_view type, dtype, shape, max, min, mean, norm, requires_grad, md5;
  std::optional<JsonValue> value;

  void set(std::string_view key, const JsonValue& member) {
    using Field = std::pair<std::string_view, std::string_view ValueFields::*>;
    static constexpr std::array<Field, 9> kFields{{{"type", &ValueFields::type},
                                                   {"dtype", &ValueFields::dtype},
                                                   {"shape", &ValueFields::shape},
                                                   {"Max", &ValueFields::max},
                                                   {"Min", &ValueFields::min},
                                                   {"Mean", &ValueFields::mean},
                                                   {"Norm", &ValueFields::norm},
                                                   {"requires_grad", &ValueFields::requires_grad},
                                                   {"md5", &ValueFields::md5}}};
    if (member.raw == "null") return;
    if (key == "value") value = member;
    const auto* field = std::ranges::find(kFields, key, &Field::first);
    if (field != kFields.end()) this->*field->second = member.raw;
  }
};

Statistics statistics_of(const ValueFields& fields) {
  const auto max = statistic_in(fields.max);
  const auto min = statistic_in(fields.min);
  const auto mean = statistic_in(fields.mean);
  const auto norm = statistic_in(fields.norm);
  return {max.value_or(min.value_or(0)),
          min.value_or(max.value_or(0)),
          mean.value_or(0),
          norm.value_or(0),
          max || min,
          mean.has_value(),
          norm.has_value()};
}

class OpFlattener {
 public:
  explicit OpFlattener(NamePool& names) : names_(names) {}

  std::vector<OpValue> flatten(std::string_view key, std::string_view json) {
    values_.clear();
    JsonScanner scanner(json);
    scanner.take('{');
    while (scanner.next_member(true, '}')) {
      const auto group = scanner.key();
      if (!group) break;
      // A parameters_grad entry is a map from each parameter's name to its gradient.
      in_output_ = group == "output" || contains(key, ".parameters_grad");
      path_ = *group;
      if (group == "input_args") path_ = "input";
      if (group == "input_kwargs") path_ = "kwargs";
      if (!walk(scanner)) break;
    }
    return values_;
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): the dump's reader has bounded the depth
  bool walk(JsonScanner& scanner) {
    if (scanner.take('{')) return walk_object(scanner);
    if (!scanner.take('[')) return scanner.value(JsonScanner::Place::Array).has_value();
    for (std::size_t index = 0; scanner.next_member(true, ']'); ++index) {
      if (!walk_into(std::to_string(index), scanner)) return false;
    }
    return scanner.take(']');
  }

  bool walk_into(std::string_view name, JsonScanner& scanner) {
    const std::size_t length = path_.size();
    path_.append(1, '.').append(name);
    const bool read = walk(scanner);
    path_.resize(length);
    return read;
  }

  bool walk_object(JsonScanner& scanner) {
    ValueFields fields;
    while (scanner.next_member(true, '}')) {
      const auto key = scanner.key();
      if (!key) return false;
      if (holds_values(scanner)) {
        if (!walk_into(*key, scanner)) return false;
      } else if (const auto member = scanner.value(JsonScanner::Place::Object)) {
        fields.set(*key, *member);
      } else {
        return false;
      }
    }
    add(fields);
    return scanner.take('}');
  }
  // NOLINTEND(misc-no-recursion)

  // Whether the member ahead holds further values (an object, or lists of objects), and is not a field of one
  // value. Its key cannot tell, since an argument too can be called "shape" or "value".
  static bool holds_values(JsonScanner ahead) {
    while (ahead.take('[')) {
      while (ahead.peek() == 'n' && ahead.value(JsonScanner::Place::Array) && ahead.take(',')) {
      }
    }
    return ahead.peek() == '{';
  }

  // The same list gives the same text, however the file is indented or spells whole numbers.
  NameId intern_compact(std::string_view list) {
    text_.clear();
    std::ranges::copy_if(list, std::back_inserter(text_),
                         [](char letter) { return letter > ' ' && letter != '"'; });
    for (std::size_t at = 0; (at = text_.find(".0", at)) != std::string::npos; ++at) {
      if (text_[at + 2] == ',' || text_[at + 2] == ']') text_.erase(at, 2);
    }
    return names_.intern(text_);
  }

  void add(const ValueFields& fields) {
    OpValue value{.is_tensor = !fields.shape.empty() || !fields.max.empty(), .is_output = in_output_};
    if (value.is_tensor) {
      value.statistics = statistics_of(fields);
      // MindSpore's Float32 is PyTorch's torch.float32.
      value.type = names_.intern(lowercase(fields.dtype.substr(fields.dtype.rfind('.') + 1)));
      value.form = intern_compact(fields.shape);
      if (!fields.md5.empty()) value.checksum = names_.intern(fields.md5);
      if (!fields.requires_grad.empty()) value.requires_grad = fields.requires_grad == "true";
    } else if (fields.value && !fields.type.empty()) {
      const auto& [is_string, raw] = *fields.value;
      value.type = names_.intern(fields.type);
      value.form = is_string ? names_.intern(decode_json_string(raw)) : intern_compact(raw);
      if (const auto number = is_string ? std::nullopt : statistic_in(raw))
        value.statistics = {.max = *number, .min = *number, .has_range = true};
    } else {
      return;
    }
    value.name = names_.intern(path_);
    values_.push_back(value);
  }

  NamePool& names_;
  std::vector<OpValue> values_;
  std::string path_;
  std::string text_;
  bool in_output_ = false;
};

}  // namespace

OpDump read_op_dump(const InputFile& file, NamePool& names, Diagnostics& diagnostics) {
  OpDump dump;
  OpFlattener flattener(names);
  const auto keep = [&](std::string_view key, std::string_view json) {
    dump.ops.push_back({decode_json_string(key), flattener.flatten(key, json)});
    dump.has_statistics =
        dump.has_statistics || std::ranges::any_of(dump.ops.back().values, [](const OpValue& value) {
          return value.is_tensor && (value.statistics.has_range || value.checksum);
        });
  };
  msprobe::DumpOutcome outcome = msprobe::read_dump_json(file.path, file.relative, keep);
  dump.synthetic = outcome.synthetic;
  dump.incomplete = any_loss(outcome.diagnostics);
  std::ranges::move(outcome.diagnostics, std::back_inserter(diagnostics));
  constexpr std::size_t kTooManyForChance = 20;
  if (dump.ops.size() >= kTooManyForChance && std::ranges::is_sorted(dump.ops, {}, &RecordedOp::key)) {
    diagnostics.push_back(
        diagnose(problems::kSortedOps, file.relative,
                 "its ops are sorted by name, so the first one named may not be the first that ran"));
  }
  return dump;
}

}  // namespace rlinsight::precision
