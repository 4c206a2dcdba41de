#include "gmm_modules.h"

#include <fmt/format.h>

#include "gmm_ops.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight::experts {
namespace {

constexpr std::int64_t kLargestLayerNumber = 1023;

// "model.layers.3.mlp." of "Module.model.layers.3.mlp.Moe.forward.0". Empty for any other entry.
std::string_view forward_module_path(std::string_view key) {
  const std::size_t end = key.rfind(".forward.");
  if (!(key.starts_with("Module.") || key.starts_with("Cell.")) || end == std::string_view::npos) return {};
  key = key.substr(0, end);
  key.remove_prefix(key.find('.') + 1);
  return key.substr(0, key.rfind('.') + 1);
}

// The first number after a name. One before any name counts a list of models, as Megatron's chunks.
std::optional<ModuleLayer> layer_in(std::string_view path) {
  bool named = false;
  for (const std::string_view part : split(path, '.')) {
    const auto number = parse_integer(part);
    if (number && named) {
      if (*number < 0 || *number > kLargestLayerNumber) break;
      return ModuleLayer{std::string(path.data(), part.data()), static_cast<std::uint32_t>(*number)};
    }
    named |= !number;
  }
  return std::nullopt;
}

// Under Megatron the value is a list of the module and the micro-batch.
std::string_view module_in(const JsonValue& value) {
  if (value.is_string) return value.raw;
  JsonScanner scanner(value.raw);
  const auto first = scanner.take('[') ? scanner.value(JsonScanner::Place::Array) : std::nullopt;
  return first && first->is_string ? first->raw : std::string_view();
}

}  // namespace

std::optional<std::uint32_t> ModuleFinder::id_of(std::string_view key) {
  const auto layer = layer_in(forward_module_path(key));
  if (!layer) return std::nullopt;
  const auto [known, is_new] = ids_.try_emplace(*layer, dump_.modules.size());
  if (is_new) dump_.modules.push_back(*layer);
  return known->second;
}

// Older versions of msprobe record a module when it ends, and newer ones when it starts. The first module
// that stands next to its own child tells which.
void ModuleFinder::learn_order(std::string_view path) {
  if (parent_first_) return;
  if (!last_path_.empty() && path != last_path_) {
    if (path.starts_with(last_path_)) parent_first_ = true;
    if (last_path_.starts_with(path)) parent_first_ = false;
  }
  last_path_ = path;
}

void ModuleFinder::see(std::string_view key, std::string_view json) {
  for (; seen_ < dump_.calls.size(); ++seen_) {
    dump_.calls[seen_].module_before = last_;
    dump_.calls[seen_].follows_backward = after_backward_;
  }
  after_backward_ = after_backward_ || contains(key, ".backward");
  const std::string_view path = forward_module_path(key);
  if (path.empty() || is_recomputed(json)) return;
  learn_order(path);
  const auto id = id_of(key);
  if (!id) return;
  last_ = id;
  for (; closed_ < dump_.calls.size(); ++closed_) dump_.calls[closed_].module_after = id;
}

void ModuleFinder::settle_order() {
  if (!parent_first_) return;
  for (GmmCall& call : dump_.calls) (*parent_first_ ? call.module_after : call.module_before).reset();
}

void ModuleFinder::read_construct(const std::filesystem::path& path) {
  constexpr std::size_t kLargestConstruct = std::size_t{256} << 20U;
  std::error_code absent;
  if (dump_.calls.empty() || !std::filesystem::is_regular_file(path, absent)) return;
  std::string text;
  try {
    text = read_head(path, kLargestConstruct);
  } catch (const Error&) {
    return;  // it holds no loads, and the summary says what told the layers in its place
  }
  std::map<std::string, GmmCall*, std::less<>> calls;
  for (GmmCall& call : dump_.calls) calls.emplace(fmt::format("{}.{}.forward", call.op, call.number), &call);
  JsonScanner(text).members([&](std::string_view key, const JsonValue& value) {
    const auto call = calls.find(key);
    const auto id = call == calls.end() ? std::nullopt : id_of(module_in(value));
    if (id) call->second->module_before = call->second->module_after = id;
  });
}

}  // namespace rlinsight::experts
