#include "group_lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::experts {
namespace {

struct Wording {
  std::string_view name;
  std::string_view phrase;
};
constexpr std::array<Wording, 3> kTypeWords{
    {{"cumulative", "cumulative sums"}, {"counts", "counts"}, {"pairs", "pairs of expert and count"}}};
constexpr std::array<Wording, 4> kSourceWords{{{"override", "as heatmap.parser.group_list_type says"},
                                               {"dump.json", "as dump.json says"},
                                               {"op_name", "as the op's name implies"},
                                               {"values", "as inferred from the values"}}};

const Wording& words(GroupListType type) { return kTypeWords.at(static_cast<std::size_t>(type)); }
const Wording& words(TypeSource source) { return kSourceWords.at(static_cast<std::size_t>(source)); }

std::int64_t sum_of(const GroupList& list) { return std::reduce(list.values.begin(), list.values.end()); }

// What the one-column lists of one role and op say about their type.
class TypeEvidence {
 public:
  void add(const GroupList& list, std::optional<std::int64_t> rows) {
    const auto& values = list.values;
    const bool falls = !std::ranges::is_sorted(values);
    if (falls) falling_.insert(values);
    const std::int64_t sum = sum_of(list);
    if (falls || sum == values.back()) return;  // both readings agree if only the last expert has tokens
    rows_fit_sums_ |= rows == sum;
    rows_fit_ends_ |= rows == values.back();
    if (!rising_.insert(values).second) return;
    sums_.insert(sum);
    ends_.insert(values.back());
    // Evidence for cumulative: counts with n different values are sorted by chance at most once in n! times.
    const std::size_t different = std::set(values.begin(), values.end()).size();
    for (std::size_t factor = 2; factor <= different; ++factor)
      log_odds_ += std::log(static_cast<double>(factor));
  }

  [[nodiscard]] std::optional<GroupListType> certain_type() const {
    if (!falling_.empty() || rising_.empty()) return GroupListType::Counts;
    if (rows_fit_sums_ != rows_fit_ends_)
      return rows_fit_sums_ ? GroupListType::Counts : GroupListType::Cumulative;
    // Every layer routes the same number of tokens. So lists with equal sums are counts, and lists with equal
    // last values are cumulative.
    if (rising_.size() > 1 && (sums_.size() == 1) != (ends_.size() == 1))
      return sums_.size() == 1 ? GroupListType::Counts : GroupListType::Cumulative;
    if (log_odds_ > std::log(kCertainOdds)) return GroupListType::Cumulative;
    return std::nullopt;
  }

  // Whether the lists contradict each other: some are unsorted, so cannot be cumulative, but most are sorted,
  // which counts hardly would be.
  [[nodiscard]] bool conflicts() const {
    return !falling_.empty() && rising_.size() > falling_.size() && log_odds_ > std::log(kCertainOdds);
  }

  // [8, 8, 8] is taken for counts, since as a cumulative list it would send every token to the first expert.
  [[nodiscard]] GroupListType likely_type() const {
    return log_odds_ > 0 ? GroupListType::Cumulative : GroupListType::Counts;
  }

 private:
  static constexpr double kCertainOdds = 1e6;

  std::set<std::vector<std::int64_t>> falling_;
  bool rows_fit_sums_ = false;
  bool rows_fit_ends_ = false;
  double log_odds_ = 0;
  std::set<std::vector<std::int64_t>> rising_;
  std::set<std::int64_t> sums_;
  std::set<std::int64_t> ends_;
};

struct UntypedCalls {
  TypeEvidence evidence;
  std::vector<GmmCall*> calls;
};

// Each role's type is inferred apart, since each may run on another engine. A role whose lists are ambiguous
// takes the type of the others.
void infer_types(std::vector<GmmDump>& dumps, Diagnostics& diagnostics) {
  std::map<std::pair<std::string, std::string>, UntypedCalls> untyped;  // by op and role
  std::map<std::string, std::set<GroupListType>> types_of_op;
  for (GmmDump& dump : dumps) {
    for (GmmCall& call : dump.calls) {
      if (!call.list) continue;
      if (dump.lists[*call.list].two_columns) {
        call.type = call.type.value_or(GroupListType::Pairs);
      } else if (call.type) {
        types_of_op[call.op].insert(*call.type);
      } else {
        UntypedCalls& pool = untyped[{call.op, dump.band.role}];
        pool.evidence.add(dump.lists[*call.list], call.rows);
        pool.calls.push_back(&call);
      }
    }
  }
  for (const auto& [key, pool] : untyped) {
    if (const auto type = pool.evidence.certain_type()) types_of_op[key.first].insert(*type);
  }
  for (const auto& [key, pool] : untyped) {
    std::optional<GroupListType> type = pool.evidence.certain_type();
    if (const auto& others = types_of_op[key.first]; !type && others.size() == 1) type = *others.begin();
    if (!type) {
      type = pool.evidence.likely_type();
      diagnostics.push_back(
          diagnose(problems::kGroupListTypeDoubtful, pool.calls.front()->file,
                   fmt::format("no dump.json gives the type of {}, and the values fit both counts and "
                               "cumulative sums; {} are assumed",
                               counted(pool.calls.size(), "group_list"), words(*type).phrase),
                   pool.calls.size()));
    }
    if (pool.evidence.conflicts()) {
      diagnostics.push_back(
          diagnose(problems::kGroupListTypeDoubtful, pool.calls.front()->file,
                   "most group_lists rise like cumulative sums, but some fall, so all are read as counts",
                   pool.calls.size()));
    }
    for (GmmCall* call : pool.calls) call->type = type;
  }
}

// Pairs come in any order, and may leave out idle experts.
std::optional<GroupList> counts_of_pairs(const std::vector<std::int64_t>& values) {
  if (values.size() % 2 != 0) return std::nullopt;
  GroupList counts{std::vector<std::int64_t>(values.size() / 2)};
  for (std::size_t at = 0; at < values.size(); at += 2) {
    const auto expert = static_cast<std::size_t>(values[at]);
    if (expert >= kMostExperts) return std::nullopt;
    counts.values.resize(std::max(counts.values.size(), expert + 1));
    counts.values[expert] += values[at + 1];
  }
  return counts;
}

std::optional<GroupList> counts_of(GroupList list, GroupListType type) {
  if (type == GroupListType::Pairs) return counts_of_pairs(list.values);
  if (list.two_columns) return std::nullopt;
  if (type == GroupListType::Counts) return list;
  if (!std::ranges::is_sorted(list.values)) return std::nullopt;
  std::adjacent_difference(list.values.begin(), list.values.end(), list.values.begin());
  return list;
}

// A list of (expert, count) pairs ends at its last expert with tokens. It is padded with zeros, since all
// layers of a dump have the same experts.
void widen_pairs(const GmmDump& dump, std::vector<std::optional<GroupList>>& counts) {
  std::size_t width = 0;
  for (const auto& list : counts) width = std::max(width, list ? list->values.size() : 0);
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (counts[index] && dump.calls[index].type == GroupListType::Pairs) counts[index]->values.resize(width);
  }
}

void convert_dump(GmmDump& dump, Diagnostics& diagnostics) {
  std::vector<std::optional<GroupList>> counts;
  for (const GmmCall& call : dump.calls) {
    counts.push_back(call.list ? counts_of(dump.lists[*call.list], *call.type) : std::nullopt);
    if (!call.list || counts.back()) continue;
    diagnostics.push_back(diagnose(
        problems::kWrongGroupListType, call.file,
        fmt::format("its values cannot be {}, {}", words(*call.type).phrase, words(call.source).phrase)));
  }
  widen_pairs(dump, counts);
  dump.lists.clear();
  std::map<GroupList, std::uint32_t> ids;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    dump.calls[index].list.reset();
    if (!counts[index]) continue;
    const auto [known, is_new] = ids.try_emplace(std::move(*counts[index]), dump.lists.size());
    if (is_new) dump.lists.push_back(known->first);
    dump.calls[index].list = known->second;
  }
}

void apply_override(GmmDump& dump, GroupListType chosen) {
  for (GmmCall& call : dump.calls) {
    call.type = chosen;
    call.source = TypeSource::Override;
  }
}

}  // namespace

std::vector<GroupListReading> convert_to_counts(std::vector<GmmDump>& dumps,
                                                std::optional<GroupListType> chosen,
                                                Diagnostics& diagnostics) {
  if (!chosen) infer_types(dumps, diagnostics);
  std::map<std::pair<GroupListType, TypeSource>, std::uint64_t> uses;
  for (GmmDump& dump : dumps) {
    if (chosen) apply_override(dump, *chosen);
    convert_dump(dump, diagnostics);
    for (const GmmCall& call : dump.calls) {
      if (call.list) ++uses[{*call.type, call.source}];
    }
  }
  std::vector<GroupListReading> readings;
  for (const auto& [use, calls] : uses) {
    const Wording& type = words(use.first);
    const Wording& source = words(use.second);
    readings.push_back(
        {std::string(type.name), std::string(source.name), calls,
         fmt::format("Read {} as {}, {}.", counted(calls, "group_list"), type.phrase, source.phrase)});
  }
  return readings;
}

}  // namespace rlinsight::experts
