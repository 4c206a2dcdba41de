#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "../idle/frames.h"
#include "callers.h"
#include "rlinsight/base/name_memo.h"
#include "rlinsight/base/search_near.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/host_calls.h"

namespace rlinsight {
namespace {

// "Linear" for "nn.Module: Linear_12"; empty for any other call.
std::string_view module_class_in(std::string_view call) {
  constexpr std::string_view kPrefix = "nn.Module: ";
  if (!call.starts_with(kPrefix)) return {};
  call.remove_prefix(kPrefix.size());
  const std::size_t last = call.find_last_not_of("0123456789");
  return last != std::string_view::npos && call[last] == '_' ? call.substr(0, last) : call;
}

// These launch for whoever calls them.
bool is_compilers(std::string_view call) {
  return std::ranges::any_of(
      std::array{"triton/", "torch/_", "torch/fx/", "torchinductor", "torch_compile_cache"},
      [call](std::string_view path) { return contains(call, path); });
}

class ModuleFinder {
 public:
  ModuleFinder(const Trace& trace, NamePool& names) : trace_(trace), names_(names) {}

  std::vector<Modules::Run> find() {
    descend({});
    if (const auto forwards = forward_operators(); !forwards.empty()) descend(forwards);
    std::vector<Modules::Run> runs;
    for (const Change& change : changes_) {
      if (runs.empty() || runs.back().name != change.scope.name)
        runs.push_back({change.from, change.scope.name});
    }
    return runs;
  }

 private:
  struct Scope {
    std::optional<NameId> name;
    std::optional<NameId> module;  // the innermost module's class
    bool is_of_forward = false;    // a node has it from its operator

    friend bool operator==(const Scope&, const Scope&) = default;
  };
  struct Change {
    HostOpId from{};
    Scope scope;
  };
  struct Forward {
    HostOpId node{};
    HostOpId op{};
  };

  static Scope scope_at(HostOpId op, const std::vector<Change>& changes) {
    const auto next = std::ranges::upper_bound(changes, op, {}, &Change::from);
    return next == changes.begin() ? Scope{} : std::prev(next)->scope;
  }

  // A caller comes before its calls, so one pass does.
  void descend(const std::vector<Forward>& forwards) {
    const std::vector<Change> earlier = std::exchange(changes_, {});
    std::vector<Change> open;  // the callers that have a scope of their own
    auto forward = forwards.begin();
    for (const HostOpId id : trace_.host_ops.ids()) {
      const auto parent = trace_.parents[id];
      const std::size_t depth = open.size();
      while (!open.empty() && (!parent || open.back().from > *parent)) open.pop_back();
      const bool is_python = trace_.host_ops[id].kind == HostOpKind::Python;
      const bool is_forwarded = forward != forwards.end() && forward->node == id;
      if (open.size() == depth && !is_python && !is_forwarded) continue;

      const Scope outer = open.empty() ? Scope{} : open.back().scope;
      Scope scope = outer;
      if (is_python) enter(trace_.host_ops[id].name, scope);
      if (is_forwarded) {
        const HostOpId op = (forward++)->op;
        scope = scope_at(op, op < id ? changes_ : earlier);
        scope.is_of_forward = true;
      }
      change_to({id, scope}, outer, open);
    }
  }

  void change_to(const Change& change, const Scope& outer, std::vector<Change>& open) {
    if (change.scope != outer) open.push_back(change);
    if (changes_.empty() || changes_.back().scope != change.scope) changes_.push_back(change);
  }

  // "Linear" alone would not tell attention from the MLP, so the module around it is named too.
  void enter(NameId call, Scope& scope) {
    const Scope own = calls_.get(call, [&] { return scope_named(trace_.names[call]); });
    if (own.module && scope.module && !scope.is_of_forward) {
      const auto [pair, is_new] = pairs_.try_emplace({*scope.module, *own.module});
      if (is_new)
        pair->second = names_.intern(fmt::format("{}/{}", names_[*scope.module], names_[*own.module]));
      scope = {pair->second, own.module};
    } else if (own.module || (own.name && !scope.module)) {
      scope = own;
    }
  }

  Scope scope_named(const std::string& text) {
    if (const std::string_view module = module_class_in(text); !module.empty()) {
      const NameId name = names_.intern(shortened(module, 60));
      return {name, name};
    }
    const std::string function = is_compilers(text) ? "" : idle::telling_function(text);
    return function.empty() ? Scope{} : Scope{names_.intern(function)};
  }

  [[nodiscard]] bool is_node(HostOpId op) const {
    return trace_.names[trace_.host_ops[op].name].starts_with(kAutogradNode);
  }

  // Operators share a number until one of them makes a node, so that is the last. Each thread counts for
  // itself: what a checkpoint runs again within a node is differentiated within that node too.
  [[nodiscard]] std::vector<Forward> forward_operators() const {
    if (trace_.sequence_numbers.empty()) return {};
    IdTable<HostOpId, std::uint8_t> nodes_around(trace_.host_ops.size());
    for (const HostOpId id : nodes_around.ids()) {
      if (const auto parent = trace_.parents[id])
        nodes_around[id] = nodes_around[*parent] + (is_node(*parent) ? 1 : 0);
    }
    using Key = std::tuple<std::int64_t, bool, std::int64_t>;
    const auto key_of = [&](const SequenceNumber& one) {
      return Key(trace_.threads[trace_.host_ops[one.op].thread].process, nodes_around[one.op] > 0,
                 one.number);
    };
    boost::unordered_flat_map<Key, HostOpId> operators;
    for (const SequenceNumber& one : trace_.sequence_numbers) {
      // A node's own call, "AddmmBackward0", repeats the node's number.
      const auto parent = trace_.parents[one.op];
      if (!is_node(one.op) && !(parent && is_node(*parent))) operators[key_of(one)] = one.op;
    }
    std::vector<Forward> forwards;
    for (const SequenceNumber& one : trace_.sequence_numbers) {
      const auto found = is_node(one.op) ? operators.find(key_of(one)) : operators.end();
      if (found != operators.end()) forwards.push_back({one.op, found->second});
    }
    return forwards;
  }

  const Trace& trace_;
  NamePool& names_;
  NameMemo<Scope> calls_;
  std::map<std::pair<NameId, NameId>, NameId> pairs_;
  std::vector<Change> changes_;  // by op
};

}  // namespace

Modules::Modules(const Trace& trace, NamePool& names) : runs_(ModuleFinder(trace, names).find()) {}

std::optional<NameId> Modules::of(HostOpId call) {
  latest_ = partition_point_near(runs_, latest_, [call](const Run& run) { return run.first <= call; });
  return latest_ == 0 ? std::nullopt : runs_[latest_ - 1].name;
}

}  // namespace rlinsight
