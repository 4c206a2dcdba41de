#include "layer_numbers.h"

#include <algorithm>
#include <map>
#include <set>

#include "load_patterns.h"

namespace rlinsight::experts {
namespace {

using Numbers = std::vector<std::uint32_t>;
using Routings = std::vector<Routing>;

Numbers in_turn(std::size_t layers, std::size_t routings) {
  Numbers numbers(routings);
  for (std::size_t index = 0; index < routings; ++index)
    numbers[index] = static_cast<std::uint32_t>(index % layers);
  return numbers;
}

// The model's own numbers. Where several lists of layers each count from 0, as Megatron's chunks do, the
// layers are numbered in the order in which they first ran.
std::optional<Numbers> by_module(const GmmDump& dump, const Routings& routings,
                                 std::optional<std::uint32_t> GmmCall::* module) {
  Numbers own;
  Numbers in_order;
  std::map<std::uint32_t, std::uint32_t> places;
  std::set<std::string_view> lists;
  for (const Routing& routing : routings) {
    const std::optional<std::uint32_t> id = dump.calls[routing.first].*module;
    if (!id) return std::nullopt;
    own.push_back(dump.modules[*id].number);
    in_order.push_back(places.try_emplace(*id, places.size()).first->second);
    lists.insert(dump.modules[*id].list);
  }
  return lists.size() == 1 ? own : in_order;
}

// The end of the calls that were left out after a routing.
std::size_t next_forward_call(const GmmDump& dump, const Routings& routings, std::size_t index) {
  return index + 1 < routings.size() ? routings[index + 1].first : dump.calls.size();
}

std::optional<std::size_t> routings_before_backward(const GmmDump& dump, const Routings& routings) {
  for (std::size_t index = 0; index < routings.size(); ++index) {
    const std::size_t next = next_forward_call(dump, routings, index);
    if (routings[index].last + 1 < next || (next < dump.calls.size() && dump.calls[next].follows_backward))
      return index + 1;
  }
  return std::nullopt;
}

// A layer has the same weights in every micro-batch. Every layer has run before the first backward, so
// weights that are new after it are those of an optimizer step. Nothing unless the layers run equally often.
std::optional<Numbers> by_weights(const GmmDump& dump, const Routings& routings) {
  const auto before_backward = routings_before_backward(dump, routings);
  const bool updates_unseen = !before_backward && dump.backward == Backward::Expected;
  std::map<std::uint64_t, std::uint32_t> known;
  std::vector<std::size_t> uses;
  Numbers numbers;
  for (const Routing& routing : routings) {
    const std::optional<std::uint64_t> weights = dump.calls[routing.first].weights;
    if (!weights) return std::nullopt;
    const bool has_all = numbers.size() >= before_backward.value_or(routings.size()) ||
                         (updates_unseen && numbers.size() > uses.size());
    const std::size_t if_new = has_all ? (numbers.back() + 1) % uses.size() : uses.size();
    const std::uint32_t layer = known.try_emplace(*weights, if_new).first->second;
    if (!numbers.empty() && layer == numbers.back()) return std::nullopt;
    uses.resize(std::max<std::size_t>(uses.size(), layer + 1));
    ++uses[layer];
    numbers.push_back(layer);
  }
  const auto [least, most] = std::ranges::minmax(uses);
  return least == most && !(updates_unseen && most == 1) ? std::optional(numbers) : std::nullopt;
}

// The first backward pass goes back through the first micro-batch, although a pipeline may have started
// others.
std::optional<std::size_t> layers_by_backward(const GmmDump& dump, const Routings& routings) {
  const auto before = routings_before_backward(dump, routings);
  if (!before) return std::nullopt;
  std::map<std::optional<std::uint32_t>, std::size_t> position;  // by list, from 1
  for (std::size_t index = 0; index < *before; ++index)
    position[dump.calls[routings[index].first].list] = index + 1;
  const std::optional<std::uint32_t> first_list = dump.calls[routings.front().first].list;
  std::size_t layers = 0;
  for (std::size_t at = routings[*before - 1].last + 1; at < next_forward_call(dump, routings, *before - 1);
       ++at) {
    const std::optional<std::uint32_t> list = dump.calls[at].list;
    if (!list) continue;
    layers = std::max(layers, position[list]);
    if (list == first_list && layers > 1) break;
  }
  return layers > 0 && *before % layers == 0 ? std::optional(layers) : std::nullopt;
}

}  // namespace

LayerNumbers number_layers(const GmmDump& dump, const Layering& layering, std::optional<std::size_t> layers) {
  const Routings& routings = layering.routings;
  const std::size_t count = routings.size();
  for (const auto module : {&GmmCall::module_after, &GmmCall::module_before}) {
    if (auto numbers = by_module(dump, routings, module))
      return {std::move(*numbers), LayerSource::ModuleNames};
  }
  // All the rest count routings, so none may be missing or be a backward call.
  if (dump.skips_calls || layering.backward_unknown) return {in_turn(layers.value_or(count), count)};
  auto of_weights = by_weights(dump, routings);
  if (of_weights && std::ranges::max(*of_weights) + 1 < count)
    return {std::move(*of_weights), LayerSource::Weights};
  if (const auto found = layers_by_backward(dump, routings))
    return {in_turn(*found, count), LayerSource::Backward};
  if (layers) return {in_turn(*layers, count), count % *layers == 0 ? LayerSource::Key : LayerSource::Guess};
  const auto of_loads = layers_by_loads(routings);
  if (const auto found = layers_by_tokens(routings)) {
    // Neighbouring micro-batches can have as many tokens, and then only their loads part them.
    if (of_loads && *of_loads < *found && *found % *of_loads == 0)
      return {in_turn(*of_loads, count), LayerSource::Loads};
    return {in_turn(*found, count), LayerSource::Tokens};
  }
  if (of_weights) return {std::move(*of_weights), LayerSource::Weights};
  if (of_loads) return {in_turn(*of_loads, count), LayerSource::Loads};
  return {in_turn(count, count)};
}

Numbers repeated(const Numbers& pass, std::size_t routings) {
  Numbers numbers(routings);
  for (std::size_t index = 0; index < routings; ++index) numbers[index] = pass[index % pass.size()];
  return numbers;
}

Numbers one_pass_of(const LayerNumbers& numbers) {
  const Numbers& all = numbers.of_routing;
  Numbers pass(all.begin(), all.begin() + std::ssize(std::set(all.begin(), all.end())));
  if (repeated(pass, all.size()) != all) pass.clear();
  return pass;
}

bool must_be_one_pass(const Routings& routings) {
  const std::size_t count = routings.size();
  for (std::size_t layers = 2; layers * layers <= count; ++layers) {
    if (count % layers == 0) return false;
  }
  const auto hottest = [](const Routing& one) {
    return std::ranges::max_element(one.layer.loads) - one.layer.loads.begin();
  };
  return count == 1 || std::ranges::any_of(routings, [&](const Routing& one) {
           return hottest(one) != hottest(routings.front());
         });
}

}  // namespace rlinsight::experts
