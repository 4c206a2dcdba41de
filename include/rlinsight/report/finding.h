#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/time.h"

namespace rlinsight {

// A row of a view's catalogue, in its findings.h. Kinds are compared by address.
struct FindingKind {
  std::string_view name;  // in summary.json, where scripts rely on it: "long_tail"
  std::string_view
      culprit_tag;  // marks the rows that it blames in a chart: "long tail"; empty if it blames none
};

using FindingCatalogue = std::span<const FindingKind* const>;

// How much shorter the profiled steps get in a replay; negative if they get longer.
struct Saving {
  std::optional<Nanos> expected;  // none where too much rests on what was not recorded
  // They differ where the result depends on that.
  Nanos least = 0;
  Nanos most = 0;
  bool is_limit = false;  // the replay removed all time of a kind, which no real fix does

  [[nodiscard]] bool is_range() const { return least != most; }
  // What it is ranked by.
  [[nodiscard]] Nanos middle() const { return expected.value_or(least + (most - least) / 2); }
  [[nodiscard]] Saving divided(Nanos by) const {
    return {expected ? std::optional(*expected / by) : std::nullopt, least / by, most / by, is_limit};
  }
};

// "1.20 s", "at most 1.20 s", "1.20 s (0 to 1.50 s)" or "0 to 1.50 s".
std::string saving_text(const Saving& saving);

// Something that is wrong with the run.
struct Finding {
  const FindingKind* kind = nullptr;
  std::string message;  // what is wrong, with its evidence
  std::optional<Nanos> cost;
  std::optional<std::string> stage;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> replica;
  std::string title;                // for pages, where the kind is only a view's name: "leak"
  std::string cause;                // "slow_device"; empty where the kind has none, or the input cannot tell
  std::vector<std::int64_t> ranks;  // where it is about several
  std::string advice;               // one sentence: what to try
  // In a log.
  std::string run;
  std::optional<std::int64_t> step;
  std::string timer;

  // One culprit in several stages is one story. Its costliest finding tells it, and the others are left to
  // summary.json and the gates.
  bool is_retold = false;
  std::optional<Nanos> story_cost;  // if that is more than `cost`

  std::optional<Saving> saving;        // without its cause
  std::optional<Saving> story_saving;  // without those of the findings that it retells too

  [[nodiscard]] std::optional<Nanos> worth() const { return saving ? saving->middle() : cost; }
};

// The findings as people read them, by their worth.
template <typename AnyFinding>
std::vector<AnyFinding> stories_of(std::vector<AnyFinding> findings) {
  std::erase_if(findings, [](const Finding& one) { return one.is_retold; });
  for (Finding& one : findings) {
    one.cost = std::max(one.cost, one.story_cost);
    if (one.story_saving) one.saving = one.story_saving;
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::worth);
  return findings;
}

// A kind of finding that a view could not look for. A gate on it fails, since none was found only for that
// reason.
struct Unjudged {
  const FindingKind* kind = nullptr;
  std::optional<std::string> stage;  // none for the whole run
  std::string reason;                // "no rollout was recorded on two or more replicas"
  // The kind does not apply to the stage, as a straggler to the driver's. Only a rule that names the stage
  // fails.
  bool does_not_apply = false;
};

bool lists(FindingCatalogue catalogue, const Finding& finding);

// Those of the catalogue's kinds, in their order.
std::vector<Finding> findings_in(FindingCatalogue catalogue, const std::vector<Finding>& findings);

}  // namespace rlinsight
