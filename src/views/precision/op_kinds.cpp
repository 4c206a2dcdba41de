#include "op_kinds.h"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>

#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

bool is_module(std::string_view key) { return key.starts_with("Module.") || key.starts_with("Cell."); }

bool allocates(std::string_view api) {
  return api.starts_with("empty") || api.starts_with("new_empty") ||
         is_among(api, {"new", "resize_", "resize_as_"});
}

// The argument itself, or an element of it.
bool is_argument(std::string_view name, std::initializer_list<std::string_view> arguments) {
  return std::ranges::any_of(arguments, [name](std::string_view argument) {
    return name.starts_with(argument) && (name.size() == argument.size() || name[argument.size()] == '.');
  });
}

bool is_receive_buffer(std::string_view api, std::string_view name) {
  if (api == "batch_isend_irecv") return true;
  if (api == "gather") return is_argument(name, {"input.1", "kwargs.gather_list"});
  if (is_among(api, {"recv", "irecv", "broadcast", "scatter"}))
    return is_argument(name, {"input.0", "kwargs.tensor"});
  if (api.starts_with('_')) api.remove_prefix(1);
  return (api.starts_with("all_gather") || api.starts_with("reduce_scatter") ||
          api.starts_with("all_to_all")) &&
         is_argument(name, {"input.0", "kwargs.output", "kwargs.output_tensor", "kwargs.tensor_list",
                            "kwargs.output_tensor_list"});
}

// An argument whose content the op never reads.
bool is_placeholder(std::string_view key, std::string_view api, std::string_view name) {
  if (is_collective(key)) return is_receive_buffer(api, name);
  if (is_argument(name, {"kwargs.out"})) return true;
  return is_argument(name, {"input.0"}) &&
         (api.ends_with("_like") || api.starts_with("new_") ||
          is_among(api, {"copy_", "fill", "fill_", "zero_", "normal_", "uniform_", "random_", "bernoulli_",
                         "exponential_", "_foreach_copy_", "_foreach_zero_"}));
}

// Dumps have no addresses, so a tensor is recognised by its type, shape and statistics.
using Fingerprint = std::tuple<NameId, NameId, std::uint64_t, std::uint64_t, std::uint64_t>;

Fingerprint fingerprint_of(const OpValue& value) {
  const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
  return {value.type, value.form, bits(value.statistics.max), bits(value.statistics.min),
          bits(value.statistics.norm)};
}

// Its first tensor is fresh memory, and no other input brings in NaN or infinity.
bool moves_fresh_memory(const RecordedOp& op, const std::set<Fingerprint>& fresh) {
  if (fresh.empty() || !only_moves_data(op.key)) return false;
  const auto is_read = [](const OpValue& value) {
    return value.is_tensor && !value.is_output && !value.is_garbage;
  };
  const auto source = std::ranges::find_if(op.values, is_read);
  return source != op.values.end() && fresh.contains(fingerprint_of(*source)) &&
         std::none_of(source + 1, op.values.end(),
                      [&](const OpValue& value) { return is_read(value) && !value.statistics.is_finite(); });
}

bool is_asynchronous(const RecordedOp& op, std::string_view api, const NamePool& names) {
  // async_op is the only flag that collectives take, by name or by position.
  return is_collective(op.key) && (is_among(api, {"irecv", "batch_isend_irecv"}) ||
                                   std::ranges::any_of(op.values, [&](const OpValue& value) {
                                     return !value.is_tensor && !value.is_output &&
                                            names[value.type] == "bool" && value.statistics.max != 0;
                                   }));
}

void mark_placeholders(RecordedOp& op, std::string_view api, const NamePool& names) {
  for (OpValue& value : op.values)
    value.is_garbage = value.is_tensor && !value.is_output && is_placeholder(op.key, api, names[value.name]);
}

// An asynchronous collective returns before its buffers are filled.
void mark_pending_buffers(RecordedOp& op) {
  std::set<Fingerprint> buffers;
  for (const OpValue& value : op.values) {
    if (value.is_garbage) buffers.insert(fingerprint_of(value));
  }
  for (OpValue& value : op.values) {
    if (value.is_tensor && value.is_output) value.is_garbage = buffers.contains(fingerprint_of(value));
  }
}

// A module that returns a torch.empty buffer which no op has written to returns garbage too, unless another
// of its inputs is non-finite.
void mark_handed_on(RecordedOp& op, const std::set<Fingerprint>& unwritten) {
  const auto is_unwritten = [&](const OpValue& value) {
    return value.is_tensor && unwritten.contains(fingerprint_of(value));
  };
  if (std::ranges::any_of(op.values, [&](const OpValue& value) {
        return !value.is_output && !value.statistics.is_finite() && !is_unwritten(value);
      }))
    return;
  for (OpValue& value : op.values) value.is_garbage = is_unwritten(value);
}

}  // namespace

std::string_view forward_api(std::string_view key) {
  if (!key.ends_with(".forward") || is_module(key)) return {};
  key.remove_prefix(key.find('.') + 1);
  return key.substr(0, key.find('.'));
}

bool fills_with_scalar(std::string_view key) {
  return is_among(forward_api(key),
                  {"fill", "fill_", "full", "full_like", "new_full", "masked_fill", "masked_fill_"});
}

bool is_collective(std::string_view key) {
  return key.starts_with("Distributed.") || key.starts_with("MintDistributed.");
}

bool only_moves_data(std::string_view key) {
  const std::string_view api = forward_api(key);
  return is_among(api, {"bfloat16", "double", "float", "half", "type", "type_as", "_npu_dtype_cast",
                        "npu_dtype_cast", "npu_format_cast"}) ||
         is_among(api, {"__getitem__", "__setitem__", "as_strided", "chunk",   "clone",      "contiguous",
                        "copy_",       "cpu",         "cuda",       "detach",  "expand",     "flatten",
                        "narrow",      "npu",         "numpy",      "permute", "pin_memory", "reshape",
                        "select",      "split",       "squeeze",    "t",       "to",         "transpose",
                        "unbind",      "unsqueeze",   "view",       "view_as"});
}

bool is_exempt(std::string_view key) {
  const std::string_view api = forward_api(key);
  return allocates(api) || is_among(api, {"to", "numpy", "__setitem__"});
}

void mark_garbage(OpDump& dump, const NamePool& names) {
  std::set<Fingerprint> fresh;
  std::set<Fingerprint> unwritten;  // the part of it that no op has taken as an argument since
  for (RecordedOp& op : dump.ops) {
    const std::string_view api = forward_api(op.key);
    mark_placeholders(op, api, names);
    const bool is_fresh = allocates(api) || moves_fresh_memory(op, fresh);
    if (is_asynchronous(op, api, names)) mark_pending_buffers(op);
    if (is_module(op.key)) mark_handed_on(op, unwritten);
    for (OpValue& value : op.values) {
      if (!value.is_tensor) continue;
      value.is_garbage = value.is_garbage || is_fresh;
      if (!is_fresh && !is_module(op.key)) unwritten.erase(fingerprint_of(value));
      if (!value.is_output) continue;
      // All tensors of NaN with one shape and type have the same fingerprint. Once an op computes one, that
      // fingerprint no longer counts as uninitialised memory.
      if (value.is_garbage) {
        fresh.insert(fingerprint_of(value));
        unwritten.insert(fingerprint_of(value));
      } else {
        fresh.erase(fingerprint_of(value));
      }
    }
  }
}

}  // namespace rlinsight::precision
