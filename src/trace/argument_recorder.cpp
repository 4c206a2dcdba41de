#include "argument_recorder.h"

#include <charconv>
#include <cmath>

#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight {
namespace {

// Nothing for null, and for what is no number although it has no quotes.
std::optional<Argument> argument_of(std::string_view name, const JsonValue& value) {
  if (value.is_string) return Argument{name, decode_json_string(value.raw)};
  if (const auto integer = parse_integer(value.raw)) return Argument{name, *integer};
  if (value.raw.starts_with('[')) {
    std::string list = valid_utf8(value.raw);
    std::erase_if(list, [](unsigned char letter) { return letter <= ' '; });
    return Argument{name, std::move(list)};
  }
  double number = 0;
  const bool is_number =
      std::from_chars(value.raw.data(), value.raw.data() + value.raw.size(), number).ec == std::errc();
  return is_number && std::isfinite(number) ? std::optional(Argument{name, number}) : std::nullopt;
}

}  // namespace

OptionalId<ArgumentsId> ArgumentRecorder::read(std::string_view args, std::span<const ArgumentKey> keys) {
  const auto for_each_member = [&](const auto& visit) {
    for (const ArgumentKey& key : keys) {
      const auto member = find_member(args, key.quoted_key);
      if (member && !member->raw.empty()) visit(key.name, *member);
    }
  };
  key_.clear();
  for_each_member([&](std::string_view name, const JsonValue& value) {
    key_.append(name).append(1, value.is_string ? '"' : ':').append(value.raw).push_back('\0');
  });
  if (key_.empty()) return {};
  return intern(key_, [&] {
    ArgumentList arguments;
    for_each_member([&](std::string_view name, const JsonValue& value) {
      if (auto argument = argument_of(name, value)) arguments.push_back(std::move(*argument));
    });
    return arguments;
  });
}

bool ArgumentRecorder::has_room(std::string_view key) {
  const bool fits = bytes_ + key.size() <= kMostBytes;
  if (!fits) ++left_out_;
  return fits;
}

OptionalId<ArgumentsId> ArgumentRecorder::add(std::string_view key, ArgumentList arguments) {
  // Its texts are in the key and in the list.
  bytes_ += 2 * (sizeof(std::string) + key.size()) + arguments.capacity() * sizeof(Argument);
  for (Argument& argument : arguments) {
    if (auto* const text = std::get_if<std::string>(&argument.value)) shorten_home_folders(*text);
  }
  keys_.intern(key);
  return ids_.emplace_back(arguments.empty() ? OptionalId<ArgumentsId>()
                                             : trace_.arguments.add(std::move(arguments)));
}

void ArgumentRecorder::describe_last_host_op(OptionalId<ArgumentsId> arguments) {
  if (arguments) set_latest(of_host_ops_, trace_.host_ops.size(), arguments);
}

void ArgumentRecorder::describe_last_device_op(OptionalId<ArgumentsId> arguments) {
  if (arguments) set_latest(of_device_ops_, trace_.ops.size(), arguments);
}

void ArgumentRecorder::finish(const Arrivals<HostOpId>& host_ops, const Arrivals<DeviceOpId>& device_ops) {
  trace_.host_op_arguments = host_ops.by_id(std::move(of_host_ops_));
  trace_.device_op_arguments = device_ops.by_id(std::move(of_device_ops_));
}

}  // namespace rlinsight
