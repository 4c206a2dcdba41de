#include "sleeping_threads.h"

#include <algorithm>
#include <array>
#include <map>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace flame_sleep {
namespace {

// The share of its time from which a thread only sleeps. A starved main thread is a hot spot, so it needs
// more.
constexpr double kOfBackgroundThread = 0.9;
constexpr double kOfOtherThread = 0.99;
// What the other threads must work, as a share of a main thread's sleep, for it to be passed over.
constexpr double kLeastWork = 0.1;

// "sleep" for "<built-in function sleep>", and "wait" for "Condition.wait".
std::string_view bare_name(std::string_view name) {
  for (const std::string_view prefix : {"<built-in function ", "<built-in method "}) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    return name.substr(0, name.find_first_of(" >"));
  }
  return name.substr(name.rfind('.') + 1);
}

bool blocks(const FlameFunction& function) {
  constexpr auto kCalls = std::to_array<std::string_view>(
      {"wait", "_wait_for_tstate_lock", "join", "acquire", "sleep", "select", "poll", "accept", "recv",
       "_recv", "recv_into", "recv_multipart", "readinto", "waitpid", "_try_wait"});
  const std::string_view name = bare_name(function.name);
  const std::string_view file = without_folders(function.file);
  // A sampler does not see the C function in which a pool's idle worker, or Ray's, waits for a task.
  return std::ranges::count(kCalls, name) > 0 || (name == "get" && contains(function.name, "Queue")) ||
         (name == "_worker" && file == "thread.py") || (name == "main_loop" && file == "worker.py");
}

bool is_native(const FlameFunction& function) { return contains(function.file, ".so"); }
bool is_python(const FlameFunction& function) { return function.file.ends_with(".py"); }

// Asks once for each function, and not for each of its nodes.
std::vector<bool> functions_that(const Flame& flame, bool (*holds)(const FlameFunction&)) {
  std::vector<bool> answers(flame.functions.size());
  for (std::size_t index = 0; index < answers.size(); ++index) answers[index] = holds(flame.functions[index]);
  return answers;
}

// By node: whether its stack ends in a call that blocks, or in the native frames below one.
std::vector<bool> blocked_nodes(const Flame& flame) {
  const std::vector<bool> blocking = functions_that(flame, blocks);
  const std::vector<bool> native = functions_that(flame, is_native);
  std::vector<bool> blocked(flame.nodes.size());
  for (std::size_t node = 0; node < blocked.size(); ++node) {
    const auto [parent, function] = flame.nodes[node];
    blocked[node] =
        blocking[function] || (native[function] && parent != FlameNode::kNoParent && blocked[parent]);
  }
  return blocked;
}

bool is_of_threading(const Flame& flame, std::uint32_t node) {
  return without_folders(flame.functions[flame.nodes[node].function].file) == "threading.py";
}

// By node: the first frame of its stack that is not Python's start of a thread. It tells threads apart in a
// recording that does not name them.
std::vector<std::uint32_t> entry_nodes(const Flame& flame) {
  std::vector<std::uint32_t> entries(flame.nodes.size());
  for (std::uint32_t node = 0; node < entries.size(); ++node) {
    const std::uint32_t parent = flame.nodes[node].parent;
    const bool starts =
        parent == FlameNode::kNoParent || (entries[parent] == parent && is_of_threading(flame, parent));
    entries[node] = starts ? node : entries[parent];
  }
  return entries;
}

struct ThreadTime {
  double total = 0;
  double blocked = 0;
  double in_one_frame = 0;  // the most self time of a stack that ends in Python code
  bool in_background = false;
  bool sleeps = false;
};
using Threads = std::map<std::pair<std::uint32_t, std::uint32_t>, ThreadTime>;  // by group and entry node

Threads thread_times(const Flame& flame, const std::vector<FlameWeight>& weights,
                     const std::vector<std::uint32_t>& entries) {
  const std::vector<bool> blocked = blocked_nodes(flame);
  const std::vector<bool> python = functions_that(flame, is_python);
  Threads threads;
  for (const FlameWeight& weight : weights) {
    const std::uint32_t entry = entries[weight.node];
    ThreadTime& thread = threads[{weight.group, entry}];
    thread.in_background = flame.nodes[entry].parent != FlameNode::kNoParent;
    thread.total += weight.value;
    thread.blocked += blocked[weight.node] ? weight.value - weight.idle : weight.waiting;
    if (python[flame.nodes[weight.node].function])
      thread.in_one_frame = std::max(thread.in_one_frame, weight.value - weight.idle);
  }
  for (auto& [id, thread] : threads)
    thread.sleeps =
        thread.blocked >= (thread.in_background ? kOfBackgroundThread : kOfOtherThread) * thread.total;
  return threads;
}

// A sampler does not see time.sleep, only a thread that never leaves its caller. That could also be work,
// unless a thread that is known to sleep has as many samples, which shows that idle threads were sampled.
void mark_unseen_sleep(Threads& threads) {
  double longest_sleep = 0;
  for (const auto& [id, thread] : threads) {
    if (thread.sleeps) longest_sleep = std::max(longest_sleep, thread.total);
  }
  for (auto& [id, thread] : threads) {
    if (thread.in_background && thread.in_one_frame >= kOfOtherThread * thread.total &&
        longest_sleep >= kOfBackgroundThread * thread.total)
      thread.sleeps = true;
  }
}

// A launcher sleeps while its children work. Where hardly anything works, the main thread's wait is the news.
void wake_starved_threads(Threads& threads) {
  double awake = 0;
  for (const auto& [id, thread] : threads) awake += thread.sleeps ? 0 : thread.total;
  for (auto& [id, thread] : threads) {
    if (!thread.in_background && awake < kLeastWork * thread.total) thread.sleeps = false;
  }
}

}  // namespace
}  // namespace flame_sleep

std::vector<FlameWeight> without_sleeping_threads(const Flame& flame,
                                                  const std::vector<FlameWeight>& weights) {
  using namespace flame_sleep;
  if (flame.idle_only) return weights;  // there, a thread that sleeps keeps the device waiting
  const std::vector<std::uint32_t> entries = entry_nodes(flame);
  Threads threads = thread_times(flame, weights, entries);
  mark_unseen_sleep(threads);
  wake_starved_threads(threads);
  if (std::ranges::none_of(threads, [](const auto& one) { return one.second.sleeps; })) return weights;
  std::vector<FlameWeight> awake;
  for (const FlameWeight& weight : weights) {
    if (!threads.at({weight.group, entries[weight.node]}).sleeps) awake.push_back(weight);
  }
  return awake.empty() ? weights : awake;
}

}  // namespace rlinsight
