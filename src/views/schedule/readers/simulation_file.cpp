#include "simulation_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "../problems.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"
#include "rlinsight/config/refusal.h"
#include "rlinsight/config/text_file.h"
#include "rlinsight/config/yaml_tree.h"

namespace rlinsight {
namespace config::simulation {
namespace {

using Keys = std::vector<std::string>;
using Shape = YamlNode::Shape;

constexpr double kLargestAmount = 1e9;

// Primus takes the times only at the top. Here an entry may have its own.
Keys with_time_keys(Keys keys) {
  keys.insert(keys.end(),
              {"fwd_time", "bwd_time", "wgrad_time", "comm_time", "p2p_time_ms", "chunk_time_ms"});
  return keys;
}

Keys file_keys() { return with_time_keys({"schedulers", "output_dir", "print_simulation_result"}); }

Keys entry_keys() {
  return with_time_keys({"name", "class", "pp_size", "vpp_size", "micro_batches", "memory_config",
                         "combined_forward_backward", "offload", "cost_f", "cost_b", "cost_w", "cost_comm",
                         "max_mem"});
}

// Null counts as absent.
const YamlNode* member(const YamlNode& map, std::string_view key) {
  const auto found = std::ranges::find(map.children, key, &YamlNode::name);
  return found == map.children.end() || found->shape == Shape::Null ? nullptr : &*found;
}

// The message gives only the line, since its diagnostic has the file.
[[noreturn]] void refuse_at(const YamlNode& node, const std::string& message) {
  refuse(fmt::format("line {}", node.line), message);
}

const YamlNode& required(const YamlNode& map, std::string_view key, std::string_view owner) {
  const YamlNode* node = member(map, key);
  if (node == nullptr) refuse_at(map, fmt::format("{} has no {}. Add it.", owner, key));
  return *node;
}

const std::string& text_of(const YamlNode& node, std::string_view key) {
  if (node.shape != Shape::Scalar) refuse_at(node, fmt::format("{} takes one value here.", key));
  return node.text;
}

double amount_of(const YamlNode& node, std::string_view key) {
  std::string digits(trimmed(text_of(node, key)));
  std::erase(digits, '_');
  if (digits.starts_with('+')) digits.erase(0, 1);
  double amount = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, failure] = std::from_chars(digits.data(), end, amount);
  if (failure == std::errc() && stop == end && amount >= 0 && amount <= kLargestAmount) return amount;
  refuse_at(node, fmt::format("{} is {}. Write a number from 0 to {:.0f}, without a unit or commas.", key,
                              in_quotes(node.text), kLargestAmount));
}

Nanos time_of(const YamlNode& node, std::string_view key) {
  return std::llround(amount_of(node, key) * kMillisecond);
}

std::int64_t size_of(const YamlNode& node) {
  const double size = amount_of(node, node.name);
  if (size != std::floor(size))
    refuse_at(node, fmt::format("{} is {}. Write a whole number.", node.name, in_quotes(node.text)));
  return static_cast<std::int64_t>(size);
}

bool flag_in(const YamlNode& map, std::string_view key) {
  const YamlNode* node = member(map, key);
  if (node == nullptr) return false;
  const std::string word = lowercase(text_of(*node, key));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  refuse_at(*node, fmt::format("{} is {}. Write true or false.", key, in_quotes(node->text)));
}

// One value for all ranks, or a list with one for each.
template <typename Value>
std::vector<Value> per_rank(const YamlNode& map, std::string_view key,
                            Value (*read)(const YamlNode&, std::string_view)) {
  const YamlNode* node = member(map, key);
  if (node == nullptr) return {};
  if (node->shape != Shape::List) return {read(*node, key)};
  std::vector<Value> values;
  values.reserve(node->children.size());
  for (const YamlNode& item : node->children) values.push_back(read(item, key));
  return values;
}

SearchOptions search_options(const YamlNode& entry) {
  SearchOptions search{per_rank(entry, "cost_f", time_of), per_rank(entry, "cost_b", time_of),
                       per_rank(entry, "cost_w", time_of)};
  if (const YamlNode* cost = member(entry, "cost_comm")) search.communication = time_of(*cost, cost->name);
  const YamlNode* bound = member(entry, "max_mem");
  if (bound != nullptr && lowercase(bound->text) != ".inf")
    search.max_memory = per_rank(entry, "max_mem", amount_of);
  return search;
}

// p2p_time_ms is Primus's word for comm_time.
std::optional<Nanos> communication_in(const YamlNode& map) {
  std::optional<Nanos> found;
  for (const std::string_view key : {"comm_time", "p2p_time_ms"}) {
    const YamlNode* node = member(map, key);
    if (node == nullptr) continue;
    const Nanos time = time_of(*node, key);
    if (found && *found != time)
      refuse_at(*node, "p2p_time_ms and comm_time name the same time, and differ. Keep one of them.");
    found = time;
  }
  return found;
}

std::string unknown_key(const YamlNode& node, const Keys& keys) {
  return fmt::format("unknown key {}. Did you mean {}?", in_quotes(node.name), nearest_word(node.name, keys));
}

class FileReader {
 public:
  FileReader(std::string_view name, Diagnostics& diagnostics) : name_(name), diagnostics_(diagnostics) {}

  SimulationFile read(const YamlNode& document) {
    warn_of_unknown_keys(document, file_keys());
    const YamlNode* list = member(document, "schedulers");
    if (list == nullptr || list->shape != Shape::List || list->children.empty()) {
      refuse("",
             "it lists no schedulers. Below schedulers:, start each entry with a dash, and give it class, "
             "pp_size and micro_batches.");
    }
    SimulationFile file{.has_output_dir = member(document, "output_dir") != nullptr};
    for (const YamlNode& entry : list->children) {
      try {
        file.entries.push_back(read_entry(entry, document));
      } catch (const Error& error) {
        report(problems::kNotSimulated, error.what());
      }
    }
    return file;
  }

  // Reports each message once, since every entry would repeat a fault in the file's top-level keys.
  void report(const Problem& problem, const std::string& sentences) {
    if (!told_.insert(sentences).second) return;
    diagnostics_.push_back({problem.severity, std::string(problem.code), std::string(name_), 1, sentences});
  }

 private:
  // Primus passes over these too, and a file may keep its anchors under keys of its own.
  void warn_of_unknown_keys(const YamlNode& map, const Keys& keys) {
    for (const YamlNode& node : map.children) {
      if (std::ranges::find(keys, node.name) != keys.end() || !unknown_.insert(node.name).second) continue;
      report(problems::kSimulationDoubt,
             fmt::format("line {}: {} It has no effect.", node.line, unknown_key(node, keys)));
    }
  }

  ChunkCost chunk_cost(const YamlNode& chunk) {
    if (chunk.shape != Shape::Map) refuse_chunk_table(chunk);
    warn_of_unknown_keys(chunk, {"fwd", "bwd", "wgrad", "activation"});
    ChunkCost cost{time_of(required(chunk, "fwd", "the chunk"), "fwd"),
                   time_of(required(chunk, "bwd", "the chunk"), "bwd")};
    const YamlNode* wgrad = member(chunk, "wgrad");
    cost.wgrad = wgrad == nullptr ? cost.backward : time_of(*wgrad, "wgrad");
    if (wgrad == nullptr) {
      report(
          problems::kSimulationDoubt,
          "a chunk of chunk_time_ms has no wgrad, so it takes as long as bwd, as in Primus. Write wgrad: 0 "
          "if bwd includes it.");
    }
    if (const YamlNode* size = member(chunk, "activation")) cost.activation = amount_of(*size, "activation");
    return cost;
  }

  [[noreturn]] static void refuse_chunk_table(const YamlNode& node) {
    refuse_at(node,
              "chunk_time_ms takes a list of ranks, each a list of chunks. Write a rank as in "
              "- [{fwd: 10, bwd: 12, wgrad: 8}].");
  }

  // Primus reads the table as table[0], table[1], ..., so a map with those keys works as a list.
  static std::vector<const YamlNode*> items_of(const YamlNode& node) {
    std::vector<const YamlNode*> items;
    for (std::size_t index = 0; index < node.children.size(); ++index) {
      items.push_back(node.shape == Shape::List ? &node.children[index]
                                                : member(node, std::to_string(index)));
      if (items.back() == nullptr) refuse_chunk_table(node);
    }
    if (items.empty()) refuse_chunk_table(node);
    return items;
  }

  void read_times(const YamlNode& entry, const YamlNode& document, SimulationRequest& request) {
    const auto nearest = [&](std::string_view key) {
      const YamlNode* own = member(entry, key);
      return own != nullptr ? own : member(document, key);
    };
    request.communication = communication_in(entry).value_or(communication_in(document).value_or(0));
    const bool has_own_times = member(entry, "fwd_time") != nullptr || member(entry, "bwd_time") != nullptr ||
                               member(entry, "wgrad_time") != nullptr;
    if (const YamlNode* table = has_own_times ? member(entry, "chunk_time_ms") : nearest("chunk_time_ms")) {
      for (const YamlNode* rank : items_of(*table)) {
        std::vector<ChunkCost>& costs = request.chunk_costs.emplace_back();
        for (const YamlNode* chunk : items_of(*rank)) costs.push_back(chunk_cost(*chunk));
      }
      return;
    }
    const auto time = [&](std::string_view key) {
      if (const YamlNode* node = nearest(key)) return time_of(*node, key);
      refuse("", fmt::format("{} is missing. Give fwd_time, bwd_time and wgrad_time in milliseconds, or "
                             "chunk_time_ms.",
                             key));
    };
    request.forward = time("fwd_time");
    request.backward = time("bwd_time");
    request.wgrad = time("wgrad_time");
  }

  SimulationEntry read_entry(const YamlNode& entry, const YamlNode& document) {
    if (entry.shape != Shape::Map)
      refuse_at(entry, "a scheduler takes keys. Give it class, pp_size and micro_batches.");
    const Keys keys = entry_keys();
    for (const YamlNode& node : entry.children) {
      if (std::ranges::find(keys, node.name) == keys.end()) refuse_at(node, unknown_key(node, keys));
    }
    SimulationRequest request{
        .schedule = std::string(trimmed(text_of(required(entry, "class", "the scheduler"), "class"))),
        .pp_size = size_of(required(entry, "pp_size", "the scheduler")),
        .micro_batches = size_of(required(entry, "micro_batches", "the scheduler")),
        .combined_forward_backward = flag_in(entry, "combined_forward_backward"),
        .offload = flag_in(entry, "offload"),
        .search = search_options(entry)};
    if (const YamlNode* chunks = member(entry, "vpp_size")) request.vpp_size = size_of(*chunks);
    if (const YamlNode* memory = member(entry, "memory_config"))
      request.memory_config = text_of(*memory, memory->name);
    read_times(entry, document, request);
    const YamlNode* name = member(entry, "name");
    const bool has_name = name != nullptr && !text_of(*name, "name").empty();
    return {has_name ? name->text : request.schedule.substr(request.schedule.rfind('.') + 1), entry.line,
            std::move(request)};
  }

  std::string_view name_;
  Diagnostics& diagnostics_;
  std::set<std::string> told_;
  std::set<std::string> unknown_;
};

// The shared readers start a message with "PATH: " or "PATH:LINE: ".
std::string without_path(std::string_view message, std::string_view path) {
  if (!message.starts_with(path)) return std::string(message);
  message.remove_prefix(path.size() + 1);
  return (message.starts_with(' ') ? "it" : "line ") + std::string(message);
}

}  // namespace
}  // namespace config::simulation

bool looks_like_simulation_file(const std::filesystem::path& path) {
  try {
    std::string text = config::read_text_file(path, "input.path");
    std::erase(text, '\0');  // in UTF-16 without a mark, a zero byte stands beside each of these letters
    return contains(text, "schedulers") && contains(text, "pp_size") && contains(text, "micro_batches");
  } catch (const Error&) {
    return false;
  }
}

SimulationFile read_simulation_file(const std::filesystem::path& path, std::string_view name,
                                    Diagnostics& diagnostics) {
  config::simulation::FileReader reader(name, diagnostics);
  try {
    return reader.read(config::parse_yaml(config::read_text_file(path, "input.path"), path.native()));
  } catch (const Error& error) {
    reader.report(problems::kNotSimulated, config::simulation::without_path(error.what(), path.native()));
    return {};
  }
}

}  // namespace rlinsight
