// Forms routings from runs of calls with equal loads.
//
// A backward pass repeats the loads of its forward pass in reverse, as in AAA BBB CCCCCCCCC BBBBBB AAAAAA,
// where a letter is one call's loads. Calls that dump.json marks as backward are dropped first. For the rest,
// loads that belong to one layer tell how many calls a layer makes in all, and in which direction the pass
// runs: forward where they are new, backward where they return. Loads that several layers share, as under
// even routing, are divided by that number and direction.
#include "layers.h"

#include <algorithm>
#include <map>
#include <utility>

namespace rlinsight::experts {
namespace {

struct CallRun {
  std::optional<std::uint32_t> list;  // none for lost calls
  std::vector<std::size_t> numbers;   // into GmmDump::calls

  [[nodiscard]] std::size_t size() const { return numbers.size(); }
};

bool is_even(const GroupList& list) {
  const auto [least, most] = std::ranges::minmax(list.values);
  return most - least <= 1;
}

// Ties go to the smaller number.
std::optional<std::size_t> most_common(const std::vector<std::size_t>& numbers) {
  std::map<std::size_t, std::size_t> counts;
  for (const std::size_t number : numbers) ++counts[number];
  if (counts.empty()) return std::nullopt;
  return std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
}

// The input's gradient is computed right before the weight's, and has no mark of its own.
bool is_marked(const std::vector<GmmCall>& calls, std::size_t index) {
  if (calls[index].recompute || calls[index].weight_gradient) return true;
  if (index + 1 == calls.size() || !calls[index + 1].weight_gradient) return false;
  const GmmCall& next = calls[index + 1];
  return next.op == calls[index].op && (next.list == calls[index].list || !next.list || !calls[index].list);
}

class LayerFormer {
 public:
  LayerFormer(const GmmDump& dump, std::optional<std::size_t> gmm_per_layer)
      : dump_(dump),
        is_given_(gmm_per_layer.has_value()),
        most_calls_(gmm_per_layer.value_or(kUsualGmmPerLayer)),
        totals_(dump.lists.size()) {}

  Layering form() {
    collect_runs();
    const bool may_go_back = !marks_explain_all() && (dump_.backward == Backward::Expected ||
                                                      (dump_.backward == Backward::Unknown && turns_back()));
    const std::optional<std::size_t> usual = usual_run(may_go_back);
    if (usual && !is_given_ && (runs_.size() > 1 || *usual < most_calls_)) most_calls_ = *usual;
    result_.calls_per_layer = usual;
    result_.overruled = usual && usual != most_calls_;
    forward_calls_ = std::min(most_calls_, usual.value_or(most_calls_));
    share_out_lost_calls();
    for (const CallRun& run : runs_) {
      if (run.list) totals_[*run.list] += run.size();
    }
    if (const auto calls = may_go_back ? calls_with_backward() : std::nullopt) {
      keep_forward_calls(*calls);
    } else {
      for (const CallRun& run : runs_) add_layers(run, run.size());
      result_.backward_unknown = may_go_back && result_.calls_left_out == 0 && result_.routings.size() > 1 &&
                                 std::ranges::all_of(dump_.lists, is_even);
    }
    if (std::ranges::all_of(result_.routings, [](const Routing& one) { return one.layer.lost; }))
      result_.routings.clear();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_uneven(const CallRun& run) const {
    return run.list && !is_even(dump_.lists[*run.list]);
  }

  void collect_runs() {
    for (std::size_t index = 0; index < dump_.calls.size(); ++index) {
      const GmmCall& call = dump_.calls[index];
      if (is_marked(dump_.calls, index)) {
        ++result_.calls_left_out;
        continue;
      }
      append_call(call.list, index);
    }
  }

  // Each forward call has one weight gradient. With no more calls left than that, all of them are forward,
  // however often their loads repeat, as they do when a router has collapsed.
  [[nodiscard]] bool marks_explain_all() const {
    const auto gradients =
        static_cast<std::size_t>(std::ranges::count_if(dump_.calls, &GmmCall::weight_gradient));
    return gradients > 0 && dump_.calls.size() - result_.calls_left_out <= gradients;
  }

  // Whether a backward pass shows, as in AAA BBBBBBBBB AAAAAA: the last layer's run is longer, since it
  // includes its backward calls, and then the loads of the layer before it return.
  [[nodiscard]] bool turns_back() const {
    for (std::size_t index = 1; index + 1 < runs_.size(); ++index) {
      const CallRun& before = runs_[index - 1];
      if (is_uneven(before) && before.list == runs_[index + 1].list && runs_[index].size() > before.size())
        return true;
    }
    return false;
  }

  // The usual number of forward calls in a layer: the most common length of the first run of each loads.
  // Where a backward pass may follow, the last run does not count, since it can include backward calls.
  [[nodiscard]] std::optional<std::size_t> usual_run(bool may_go_back) const {
    std::vector<bool> seen(dump_.lists.size());
    std::vector<std::size_t> lengths;
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      const CallRun& run = runs_[index];
      if (!is_uneven(run) || seen[*run.list]) continue;
      seen[*run.list] = true;
      const bool beside_loss =
          (index > 0 && !runs_[index - 1].list) || (index + 1 < runs_.size() && !runs_[index + 1].list);
      if (!beside_loss && !(may_go_back && index + 1 == runs_.size())) lengths.push_back(run.size());
    }
    // A dump of one run is ambiguous if its length is a multiple of gmm_per_layer: 6 calls may be 2 layers of
    // 3.
    if (runs_.size() == 1 && runs_.front().size() % most_calls_ == 0) return std::nullopt;
    return most_common(lengths);
  }

  void append_call(std::optional<std::uint32_t> list, std::size_t number) {
    if (runs_.empty() || runs_.back().list != list) runs_.push_back({list});
    runs_.back().numbers.push_back(number);
  }

  // Lost calls first complete the layers on either side, and the rest become lost layers. With 3 calls a
  // layer, AA ????? BB becomes AAA ??? BBB.
  void append_lost(const CallRun& lost, std::optional<std::uint32_t> after) {
    const auto before = runs_.empty() ? std::nullopt : runs_.back().list;
    const std::size_t lacking =
        before ? (forward_calls_ - runs_.back().size() % forward_calls_) % forward_calls_ : 0;
    const std::size_t to_before = before == after ? lost.size() : std::min(lacking, lost.size());
    const std::size_t first_after = lost.size() - (lost.size() - to_before) % forward_calls_;
    std::size_t at = 0;
    for (; at < to_before; ++at) append_call(before, lost.numbers[at]);
    for (; at < first_after; ++at) append_call(std::nullopt, lost.numbers[at]);
    for (; at < lost.size(); ++at) append_call(after, lost.numbers[at]);
  }

  void share_out_lost_calls() {
    const std::vector<CallRun> runs = std::exchange(runs_, {});
    for (std::size_t index = 0; index < runs.size(); ++index) {
      const CallRun& run = runs[index];
      if (run.list) {
        for (const std::size_t number : run.numbers) append_call(run.list, number);
      } else {
        append_lost(run, index + 1 < runs.size() ? runs[index + 1].list : std::nullopt);
      }
    }
  }

  // How many calls a layer makes in both directions. Nothing if no backward pass shows, since two layers may
  // also have equal loads by chance.
  [[nodiscard]] std::optional<std::size_t> calls_with_backward() const {
    std::vector<std::size_t> repeated;
    std::size_t uneven = 0;
    for (std::size_t list = 0; list < totals_.size(); ++list) {
      if (totals_[list] == 0 || is_even(dump_.lists[list])) continue;
      ++uneven;
      if (totals_[list] > forward_calls_) repeated.push_back(totals_[list]);
    }
    // A long last run suggests a backward pass only if the dump may be cut, since a whole one would go on to
    // the earlier layers' backward calls.
    const bool may_be_cut = runs_.size() == 1 || !std::ranges::all_of(dump_.calls, &GmmCall::described);
    const bool ends_at_turn = may_be_cut && !runs_.empty() && runs_.back().size() > forward_calls_;
    return 2 * repeated.size() > uneven || ends_at_turn || turns_back() ? most_common(repeated)
                                                                        : std::nullopt;
  }

  // For each run, whether its loads have appeared before; nothing where they are lost or shared by several
  // layers.
  [[nodiscard]] std::vector<std::optional<bool>> returning_runs(std::size_t layer_calls) const {
    std::vector<std::optional<bool>> returning;
    std::vector<bool> seen(dump_.lists.size());
    for (const CallRun& run : runs_) {
      returning.emplace_back();
      if (!run.list || totals_[*run.list] >= 2 * layer_calls) continue;
      if (!is_uneven(run) && totals_[*run.list] > layer_calls) continue;
      returning.back() = seen[*run.list];
      seen[*run.list] = true;
    }
    return returning;
  }

  void keep_forward_calls(std::size_t layer_calls) {
    const std::vector<std::optional<bool>> returning = returning_runs(layer_calls);
    std::vector<bool> backward_after(runs_.size(), true);
    for (std::size_t index = runs_.size() - 1; index > 0; --index)
      backward_after[index - 1] = returning[index].value_or(backward_after[index]);

    std::map<std::optional<std::uint32_t>, std::size_t>
        pending_by_list;  // backward calls still to come, by list
    bool backward = false;
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      CallRun& run = runs_[index];
      std::size_t& pending = pending_by_list[run.list];
      const std::size_t calls = run.size();
      std::size_t forward = 0;
      if (returning[index]) {
        forward = *returning[index] ? 0 : std::min(calls, most_calls_);
        backward = *returning[index] || calls >= layer_calls;
      } else if (!backward_after[index]) {
        // The run may span two passes. In E A BBB AA EEE C, with one forward and two backward calls a layer,
        // the first E leaves two calls pending. So two of EEE end the backward pass, and the third is a
        // forward call.
        forward = calls - (backward ? std::min(pending, calls) : 0);
        run.numbers.erase(run.numbers.begin(), run.numbers.end() - static_cast<std::ptrdiff_t>(forward));
        backward = backward && forward == 0;
      } else if (!backward) {
        forward = std::min(calls, (calls + layer_calls - 1) / layer_calls * forward_calls_);
        backward = calls > forward;
      }
      pending += add_layers(run, forward) * layer_calls;
      pending -= std::min(pending, calls);
      result_.calls_left_out += calls - forward;
    }
  }

  // Makes layers of the run's first `calls` calls, and returns how many.
  std::size_t add_layers(const CallRun& run, std::size_t calls) {
    if (dump_.lists.empty()) return 0;
    const std::size_t step = is_uneven(run) ? most_calls_ : forward_calls_;
    for (std::size_t first = 0; first < calls; first += step) {
      const std::size_t count = std::min(step, calls - first);
      ExpertLayer layer{.loads = run.list ? dump_.lists[*run.list].values
                                          : std::vector<std::int64_t>(dump_.lists.front().values.size()),
                        .calls = static_cast<std::uint32_t>(count),
                        .first_call = dump_.calls[run.numbers[first]].number,
                        .lost = !run.list};
      result_.routings.push_back({std::move(layer), run.numbers[first], run.numbers[first + count - 1]});
    }
    return (calls + step - 1) / step;
  }

  const GmmDump& dump_;
  bool is_given_;
  std::size_t most_calls_;
  std::size_t forward_calls_ = 1;
  std::vector<CallRun> runs_;
  std::vector<std::size_t> totals_;  // calls by list
  Layering result_;
};

}  // namespace

Layering form_layers(const GmmDump& dump, std::optional<std::size_t> gmm_per_layer) {
  return LayerFormer(dump, gmm_per_layer).form();
}

}  // namespace rlinsight::experts
