// Spends the budget in three rounds, each from the iteration that matters most: on the figures of ranks, on
// every op, and on folded ops.
#include "page_detail.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "../problems.h"
#include "op_bytes.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/encoding.h"

namespace rlinsight::schedule_page {
namespace {

// What these take in the page, compressed and as base64.
constexpr std::int64_t kBytesOfTotals = 64;
constexpr std::int64_t kBytesOfRank = 96;
constexpr std::int64_t kBytesOfBlockTag = 80;
// However well ops compress, they count as this part of their size, since the browser must hold them all.
constexpr std::int64_t kBestCompression = 4;
// Resolutions of folded ops, in pixels for the whole iteration.
constexpr std::size_t kMostColumns = 1U << 20U;
constexpr std::size_t kFewestColumns = 32;

struct Claim {
  const PipelineIteration* iteration = nullptr;
  IterationDetail* detail = nullptr;
  std::size_t place = 0;  // within its run, by importance
  std::int64_t cost_of_ops = 0;

  // The run's typical iteration, or the slowest of the others.
  [[nodiscard]] bool is_main() const { return place < 2; }
  [[nodiscard]] std::int64_t cost_of_ranks() const {
    return detail->level == Level::Totals ? kBytesOfRank * std::ssize(iteration->ranks) : 0;
  }
};

// The runs take turns, so that a long one does not crowd out the others.
std::vector<Claim> claims_by_importance(const Schedule& schedule, Detail& detail) {
  std::vector<Claim> claims;
  for (const ScheduleRun& run : schedule.runs) {
    std::vector<IterationDetail>& details = detail.emplace_back(run.iterations.size());
    for (std::size_t index = 0; index < details.size(); ++index)
      claims.push_back({&run.iterations[index], &details[index]});
    const std::span own = std::span(claims).last(details.size());
    std::ranges::stable_sort(own, std::greater(), [&](const Claim& claim) {
      return std::pair(claim.iteration == &run.typical_iteration(), claim.iteration->time);
    });
    for (std::size_t place = 0; place < own.size(); ++place) own[place].place = place;
  }
  std::ranges::stable_sort(claims, {}, &Claim::place);
  return claims;
}

std::int64_t cost_as_block(std::size_t bytes) {
  return static_cast<std::int64_t>(bytes) * 4 / 3 + kBytesOfBlockTag;
}

class Spender {
 public:
  Spender(std::vector<Claim> claims, std::int64_t budget)
      : claims_(std::move(claims)), budget_(budget), left_(budget - kBytesOfTotals * std::ssize(claims_)) {}

  void keep_ranks() {
    for (const Claim& claim : claims_) {
      if (!claim.is_main() && left_ - claim.cost_of_ranks() < budget_ * 3 / 4) return;
      left_ -= claim.cost_of_ranks();
      claim.detail->level = Level::Ranks;
    }
  }

  // Whether all fit.
  bool keep_ops() {
    for (Claim& claim : claims_) {
      if (!try_ops(claim) && !claim.is_main()) return false;
    }
    return std::ranges::all_of(claims_, [](const Claim& claim) { return claim.detail->level == Level::Ops; });
  }

  // Folded ops take far less, so a few whole iterations give way to many folded ones.
  void make_room() {
    for (const Claim& claim : std::views::reverse(claims_)) {
      if (claim.detail->level != Level::Ops || left_ >= budget_ / (claim.is_main() ? 16 : 3)) continue;
      left_ += claim.cost_of_ops;
      *claim.detail = {Level::Ranks};
    }
  }

  void fold_the_rest() {
    std::erase_if(claims_, [](const Claim& claim) { return claim.detail->level == Level::Ops; });
    const std::int64_t others = std::ssize(claims_) - std::ranges::count_if(claims_, &Claim::is_main);
    std::int64_t waiting = std::ssize(claims_);
    for (const Claim& claim : claims_) {
      // The others together get as much as one main iteration.
      const std::int64_t share = left_ / (claim.is_main() && others > 0 ? waiting - others + 1 : waiting);
      const bool is_kept =
          try_folding(claim, share, kMostColumns) || try_folding(claim, left_, kFewestColumns);
      if (!is_kept && !claim.is_main()) return;
      --waiting;
    }
  }

 private:
  void keep(const Claim& claim, IterationDetail detail, std::int64_t cost) {
    left_ -= claim.cost_of_ranks() + cost;
    *claim.detail = std::move(detail);
  }

  bool try_ops(Claim& claim) {
    const std::int64_t room = left_ - claim.cost_of_ranks();
    if (room <= 0) return false;
    auto bytes = op_bytes(*claim.iteration, static_cast<std::size_t>(room * kBestCompression));
    if (!bytes) return false;
    claim.cost_of_ops =
        std::max(cost_as_block(zlib_compress(*bytes, 1).size()), std::ssize(*bytes) / kBestCompression);
    if (claim.cost_of_ops > room) return false;
    keep(claim, {Level::Ops, std::move(*bytes)}, claim.cost_of_ops);
    return true;
  }

  // As finely as the share allows.
  bool try_folding(const Claim& claim, std::int64_t share, std::size_t most_columns) {
    const std::int64_t room = (share - claim.cost_of_ranks() - kBytesOfBlockTag) * 3 / 4;
    for (std::size_t columns = most_columns; room > 0 && columns >= kFewestColumns; columns /= 2) {
      auto bytes = folded_op_bytes(*claim.iteration, columns, static_cast<std::size_t>(room));
      if (!bytes) continue;
      // A few wide ops gain nothing by folding.
      auto whole = op_bytes(*claim.iteration, bytes->size());
      const Level level = whole ? Level::Ops : Level::Folded;
      std::string& kept = whole ? *whole : *bytes;
      const std::int64_t cost = cost_as_block(kept.size());
      keep(claim, {level, std::move(kept)}, cost);
      return true;
    }
    return false;
  }

  std::vector<Claim> claims_;
  std::int64_t budget_;
  std::int64_t left_;
};

}  // namespace

Detail detail_within(const Schedule& schedule, std::size_t budget_bytes) {
  Detail detail;
  Spender spender(claims_by_importance(schedule, detail), static_cast<std::int64_t>(budget_bytes));
  spender.keep_ranks();
  if (spender.keep_ops()) return detail;
  spender.make_room();
  spender.fold_the_rest();
  return detail;
}

Diagnostics detail_notes(const Schedule& schedule, const Detail& detail) {
  Diagnostics notes;
  for (std::size_t index = 0; index < detail.size(); ++index) {
    const auto count = [&](Level level) {
      return static_cast<std::uint64_t>(std::ranges::count(detail[index], level, &IterationDetail::level));
    };
    const std::uint64_t lacking = detail[index].size() - count(Level::Ops);
    if (lacking == 0) continue;
    std::vector<std::string> parts;
    for (const auto& [level, words] :
         {std::pair(Level::Folded, "folds the ops of"), std::pair(Level::Ranks, "leaves out the ops of"),
          std::pair(Level::Totals, "leaves out the ops and ranks of")}) {
      if (count(level) > 0) parts.push_back(fmt::format("{} {}", words, counted(count(level), "iteration")));
    }
    const ScheduleRun& run = schedule.runs[index];
    notes.push_back(diagnose(
        problems::kScheduleFolded, run.source,
        fmt::format("to stay small, the page {} in the run {}", joined(parts, ", and "), run.name), lacking));
  }
  return notes;
}

}  // namespace rlinsight::schedule_page
