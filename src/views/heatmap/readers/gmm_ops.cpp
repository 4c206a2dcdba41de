#include "gmm_ops.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight::experts {
namespace {

struct GmmOp {
  std::string_view name;
  GroupListType default_type;
  std::optional<std::size_t> position;  // of group_list, where it need not be a keyword
  bool type_is_fixed = false;
  bool weight_gradient = false;
};

constexpr std::array kGmmOps{
    GmmOp{"npu_grouped_matmul", GroupListType::Cumulative},
    GmmOp{"npu_grouped_matmul_add_", GroupListType::Cumulative, 3, false, true},
    GmmOp{"npu_grouped_matmul_finalize_routing", GroupListType::Counts, 2},
    GmmOp{"npu_grouped_matmul_swiglu_quant_v2", GroupListType::Cumulative, 4},
    GmmOp{"npu_gmm", GroupListType::Cumulative, std::nullopt, true},
    GmmOp{"npu_gmm_v2", GroupListType::Counts, std::nullopt, true},
};

// `op` has its prefix, as in "MindSpeed.npu_gmm".
const GmmOp* known_op(std::string_view op) {
  const auto* const found = std::ranges::find(kGmmOps, op.substr(op.rfind('.') + 1), &GmmOp::name);
  return found == kGmmOps.end() ? nullptr : found;
}

// These give empty text for what is absent.
std::string_view member(std::string_view object, std::string_view name) {
  std::string_view found;
  JsonScanner(object).members([&](std::string_view key, JsonValue value) {
    if (key == name) found = value.raw;
  });
  return found;
}

std::string_view element(std::string_view array, std::size_t index) {
  const auto all = readable_elements(array);
  return index < all.size() ? all[index] : std::string_view();
}

std::optional<std::int64_t> scalar(std::string_view argument) {
  return parse_integer(member(argument, "value"));
}

// x is a tensor, or a list of them.
std::optional<std::int64_t> rows_of(std::string_view x) {
  const auto tensors = readable_elements(x);
  if (tensors.size() > 1) return std::nullopt;
  return parse_integer(element(member(tensors.empty() ? x : tensors.front(), "shape"), 0));
}

// Dumps have no addresses, so weights are recognised by their statistics. They are a tensor, or a list.
std::optional<std::uint64_t> hash_of_weights(std::string_view weights) {
  const auto tensors = readable_elements(weights);
  const std::string_view first = tensors.empty() ? weights : tensors.front();
  if (const std::string_view max = member(first, "Max"); max.empty() || max == "null") return std::nullopt;
  std::string statistics;
  for (const std::string_view name : {"Max", "Min", "Mean", "Norm", "md5"})
    statistics.append(member(first, name)).push_back(' ');
  return std::hash<std::string>()(statistics);
}

void read_type(std::string_view argument, const GmmOp* op, GmmCall& call) {
  if (call.type) return;
  const auto number = scalar(argument);
  if (number && *number >= 0 && *number <= 2) call.type = static_cast<GroupListType>(*number);
  if (!number && op != nullptr) call.type = op->default_type;
  if (call.type) call.source = TypeSource::DumpJson;
}

}  // namespace

GmmCall call_named(std::string_view key) {
  GmmCall call{.op = std::string(key)};
  const auto parts = split(key, '.');
  const auto number = std::ranges::find_if(parts.rbegin(), parts.rend(), [](std::string_view part) {
    return parse_integer(part).value_or(-1) >= 0;
  });
  if (number != parts.rend()) {
    call.number = static_cast<std::uint64_t>(*parse_integer(*number));
    call.op = key.substr(0, static_cast<std::size_t>(number->data() - key.data()) - 1);
  }
  if (const GmmOp* op = known_op(call.op)) {
    call.weight_gradient = op->weight_gradient;
    if (op->type_is_fixed) {
      call.type = op->default_type;
      call.source = TypeSource::OpName;
    }
  }
  return call;
}

std::optional<std::string_view> group_list_key(std::string_view file_name) {
  file_name = without_compression(file_name);
  if (!file_name.ends_with(".pt")) return std::nullopt;
  if (file_name.ends_with("group_list.pt")) return file_name.substr(0, file_name.rfind(".kwargs."));
  const std::size_t end = file_name.rfind(".input.");
  const std::string_view key = file_name.substr(0, end);
  if (!key.ends_with(".forward") || !contains(key, "grouped_matmul")) return std::nullopt;
  const GmmOp* op = known_op(call_named(key).op);
  if (op == nullptr || !op->position || file_name.substr(end) != fmt::format(".input.{}.pt", *op->position))
    return std::nullopt;
  return key;
}

bool is_recomputed(std::string_view json) { return member(json, "is_recompute") == "true"; }

std::optional<DescribedCall> describe_call(std::string_view key, std::string_view json) {
  constexpr std::int64_t kSplitsInnerAxis = 2;  // the group_type of a weight gradient
  if (!key.ends_with(".forward") || (!contains(key, "grouped_matmul") && !contains(json, "\"group_list\"")))
    return std::nullopt;
  DescribedCall described{call_named(key)};
  GmmCall& call = described.call;
  const GmmOp* op = known_op(call.op);
  std::string_view arguments;
  std::string_view keywords;
  JsonScanner(json).members([&](std::string_view name, JsonValue value) {
    if (name == "input_args") arguments = value.raw;
    if (name == "input_kwargs") keywords = value.raw;
    if (name == "is_recompute") call.recompute = value.raw == "true";
  });
  std::string_view list = member(keywords, "group_list");
  if (list.empty() && op != nullptr && op->position) list = element(arguments, *op->position);
  if (list == "null") return std::nullopt;

  call.described = true;
  call.weight_gradient |= scalar(member(keywords, "group_type")) == kSplitsInnerAxis;
  if (!call.weight_gradient) call.rows = rows_of(element(arguments, 0));
  call.weights = hash_of_weights(element(arguments, 1));
  read_type(member(keywords, "group_list_type"), op, call);
  described.tensor_file = decode_json_string(member(list, "data_name"));
  for (const std::string_view item : readable_elements(list))
    described.values.push_back(static_cast<double>(scalar(item).value_or(-1)));
  return described;
}

}  // namespace rlinsight::experts
