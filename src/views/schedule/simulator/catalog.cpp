#include "catalog.h"

#include <fmt/format.h>

#include <array>

#include "orders.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"
#include "simulator.h"

namespace rlinsight::simulator {
namespace {

constexpr std::int64_t kMostRanks = 4096;
constexpr std::int64_t kMostChunks = 256;
constexpr std::int64_t kMostForwards = std::int64_t{1} << 22U;

template <RankOrder (*Generate)(const Shape&, int)>
Order rank_by_rank(const Shape& shape) {
  Order order(shape.ranks);
  for (int rank = 0; rank < shape.ranks; ++rank) order[rank] = Generate(shape, rank);
  return order;
}

constexpr std::array<ScheduleKind, 10> kScheduleKinds{{
    {"1f1b", "1F1B", "basic-1f1b", Chunking::One, MicroBatchRule::Any, rank_by_rank<one_f_one_b_order>},
    {"gpipe", "GPipe", "", Chunking::One, MicroBatchRule::Any, rank_by_rank<gpipe_order>},
    {"interleaved-1f1b", "Interleaved 1F1B", "interleaved 1f1b-interleaved", Chunking::Several,
     MicroBatchRule::MultipleOfP, rank_by_rank<interleaved_order>},
    {"zb-h1", "ZB-H1", "zero-bubble zb1p", Chunking::One, MicroBatchRule::Any, rank_by_rank<zb_h1_order>},
    {"zb-h2", "ZB-H2", "zb2p", Chunking::One, MicroBatchRule::Any, rank_by_rank<zb_h2_order>},
    {"zb-v", "ZB-V", "zbv-formatted", Chunking::Folded, MicroBatchRule::TwicePLessOne,
     rank_by_rank<zb_v_order>},
    {"v-half", "V-Half", "", Chunking::Folded, MicroBatchRule::Any, v_half_order},
    {"v-min", "V-Min", "", Chunking::Folded, MicroBatchRule::Any, v_min_order},
    {"dualpipe-v", "DualPipeV", "", Chunking::Folded, MicroBatchRule::TwiceP,
     rank_by_rank<dual_pipe_v_order>},
    {"zb-search", "Zero-bubble search", "zero-bubble-heuristic zb-heuristic", Chunking::One,
     MicroBatchRule::Any, nullptr},
}};

constexpr std::string_view kClassPrefix = "schedule";

// The last part of a dotted path, without case and separators.
std::string bare_name(std::string_view name) {
  std::string bare = lowercase(name.substr(name.rfind('.') + 1));
  std::erase_if(bare, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return bare;
}

bool is_named(const ScheduleKind& kind, const std::string& bare) {
  const auto matches = [&](std::string_view name) { return !name.empty() && bare_name(name) == bare; };
  return matches(kind.name) || std::ranges::any_of(split(kind.aliases, ' '), matches);
}

std::string micro_batch_refusal(const ScheduleKind& kind, std::int64_t ranks, std::int64_t micro_batches) {
  if (kind.rule == MicroBatchRule::MultipleOfP && micro_batches % ranks != 0) {
    return fmt::format(
        "{} takes micro-batches in groups of pp_size ({}), so it cannot run {}; use a multiple, such as {}",
        kind.title, ranks, micro_batches, (micro_batches / ranks + 1) * ranks);
  }
  const std::int64_t fewest = kind.rule == MicroBatchRule::TwiceP ? 2 * ranks : 2 * ranks - 1;
  if ((kind.rule == MicroBatchRule::TwiceP || kind.rule == MicroBatchRule::TwicePLessOne) &&
      micro_batches < fewest) {
    return fmt::format(
        "{} needs at least {} micro-batches to fill {}, and has {}; use more, or a smaller pp_size",
        kind.title, fewest, counted(ranks, "rank"), micro_batches);
  }
  return {};
}

}  // namespace

std::span<const ScheduleKind> schedule_kinds() { return kScheduleKinds; }

bool names_primus_class(std::string_view schedule) { return bare_name(schedule).starts_with(kClassPrefix); }

const ScheduleKind& kind_for(const SimulationRequest& request) {
  std::string bare = bare_name(request.schedule);
  if (bare.starts_with(kClassPrefix)) bare.erase(0, kClassPrefix.size());
  if (bare == "zbvgreedy") {
    const std::string memory = lowercase(request.memory_config);
    if (memory != "half" && memory != "min")
      throw Error(
          fmt::format("ScheduleZBVGreedy needs memory_config: half or min, and has '{}'", printable(memory)));
    bare = "v" + memory;
  }
  for (const ScheduleKind& kind : kScheduleKinds)
    if (is_named(kind, bare)) return kind;
  const std::vector<std::string> names = schedule_names();
  throw Error(fmt::format("'{}' is not a known schedule; the nearest is {}. Use a Primus class or one of {}",
                          printable(request.schedule), nearest_word(bare, names), joined(names, ", ")));
}

std::string size_refusal(const ScheduleKind& kind, std::int64_t ranks, std::int64_t chunks,
                         std::int64_t micro_batches) {
  if (ranks < 1 || ranks > kMostRanks)
    return fmt::format("pp_size must be from 1 to {}, and is {}", kMostRanks, ranks);
  if (micro_batches < 1) return fmt::format("micro_batches must be at least 1, and is {}", micro_batches);
  if (kind.chunking == Chunking::Several && (chunks < 2 || chunks > kMostChunks))
    return fmt::format("{} needs a vpp_size from 2 to {}, and has {}; for 1, use 1f1b", kind.title,
                       kMostChunks, chunks);
  if (kind.chunking != Chunking::Several && chunks != kind.usual_chunks())
    return fmt::format("{} needs a vpp_size of {}, and has {}", kind.title, kind.usual_chunks(), chunks);
  if (micro_batches > kMostForwards / (ranks * chunks))
    return fmt::format("pp_size x vpp_size x micro_batches is over the limit of {}; use fewer micro-batches",
                       kMostForwards);
  return micro_batch_refusal(kind, ranks, micro_batches);
}

}  // namespace rlinsight::simulator

namespace rlinsight {

std::vector<std::string> schedule_names() {
  std::vector<std::string> names;
  for (const simulator::ScheduleKind& kind : simulator::schedule_kinds()) names.emplace_back(kind.name);
  return names;
}

}  // namespace rlinsight
