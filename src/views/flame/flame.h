#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rlinsight {

enum class FlameUnit : std::uint8_t { Samples, Milliseconds, Bytes };

// As in summary.json.
constexpr std::string_view unit_name(FlameUnit unit) {
  if (unit == FlameUnit::Samples) return "samples";
  return unit == FlameUnit::Milliseconds ? "ms" : "bytes";
}

// For people: "1.60 s", "74.0 MiB", "12 samples".
std::string amount_text(FlameUnit unit, double amount);
// "12,345", or "12,345.5" where a file weighs its samples in fractions.
std::string sample_count_text(double samples);

// The recording may be from Windows.
inline std::string_view without_folders(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

// A function, whatever line it was at: a frame of the graph and a row of the table.
struct FlameFunction {
  std::string name;
  std::string file;  // empty where unknown
  double self = 0;
  double total = 0;  // a stack that holds it several times counts once
  double baseline_self = 0;
  double baseline_total = 0;

  [[nodiscard]] std::string label() const { return file.empty() ? name : name + " (" + file + ")"; }
  // For a sentence or a table: without the file's folders, and cut if it is long.
  [[nodiscard]] std::string short_label() const;
};

// One distinct stack: its innermost function, and the stack that called it.
struct FlameNode {
  static constexpr std::uint32_t kNoParent = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t parent = kNoParent;  // otherwise less than the node's own index
  std::uint32_t function = 0;
};

// The labels of a set of stacks, by which the page and the keys filter.
struct FlameGroup {
  std::string stage;  // empty where unknown
  std::optional<std::int64_t> rank;
  std::string thread;                   // empty where unknown
  std::optional<std::int64_t> replica;  // each rollout replica has its own rank 0

  auto operator<=>(const FlameGroup&) const = default;
};

// The self weight of one stack in one group, in the graph's unit.
struct FlameWeight {
  std::uint32_t node = 0;
  std::uint32_t group = 0;
  double value = 0;
  double idle = 0;     // the part of `value` in which its thread kept the device waiting; 0 where unknown
  double waiting = 0;  // the part in which a trace shows its thread to sleep, or to wait for autograd
};

// How long the device of a stage and rank was recorded, in nanoseconds, and how much of that it waited for
// the host. Unlike weights, this does not grow with the number of threads.
struct DeviceTime {
  FlameGroup group;  // without a thread or a replica
  double recorded = 0;
  double waited = 0;
};

struct FlameBaseline {
  double total = 0;                  // as recorded, in the run's unit: it is not scaled to the run's total
  std::vector<FlameWeight> weights;  // over the same nodes and groups as the run's
};

// A place to look first. It is not a Finding, because a healthy profile has hot spots too.
struct HotSpot {
  std::string kind;  // "hot_path", "most_self_time", "idle_device", "most_growth" or "most_decline"
  std::string message;
  std::uint32_t function = 0;
  std::optional<std::uint32_t> node;  // of a hot path: where its time splits

  [[nodiscard]] bool is_change() const { return kind == "most_growth" || kind == "most_decline"; }
};

// Where the host's time goes. Stacks may be 10,000 frames deep, so nothing walks them by recursion.
struct Flame {
  std::string title;  // the name of the input
  FlameUnit unit = FlameUnit::Samples;
  double total = 0;
  std::optional<double> idle_total;      // where a trace tells when its device was idle
  std::vector<DeviceTime> device_times;  // sorted by group; each once
  bool idle_only = false;                // the weights hold nothing but the time of an idle device
  bool synthetic = false;
  std::size_t files = 0;
  std::vector<std::string> formats;  // of those files: "folded", "speedscope", "torch", ...

  std::vector<FlameFunction> functions;  // largest total first
  // A forest, in depth-first order with siblings sorted by name and file. It also holds the stacks that only
  // the baseline has.
  std::vector<FlameNode> nodes;
  std::vector<FlameGroup> groups;    // sorted
  std::vector<FlameWeight> weights;  // sorted by node, then group; each pair once
  std::optional<FlameBaseline> baseline;
  std::vector<HotSpot> hot_spots;

  [[nodiscard]] DeviceTime device_time() const;  // the sum
  // By node, its weight with its callees'. One more entry, the last, is the sum of all roots.
  [[nodiscard]] std::vector<double> node_totals(const std::vector<FlameWeight>& self_weights) const;
};

}  // namespace rlinsight
