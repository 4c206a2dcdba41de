#include <array>
#include <map>

#include "files.h"
#include "kinds.h"
#include "simulator/random.h"

namespace rlinsight::demo {
namespace flame_demo {
namespace {

struct PlantedStack {
  std::string_view stage;
  std::string_view frames;
  std::int64_t samples;  // per step
  bool plumbing;
};

constexpr std::array<PlantedStack, 9> kStacks{{
    {"rollout_generate", "generate (rollout.py:88);decode_step (engine.py:310);forward (model.py:152)", 90,
     false},
    {"rollout_generate", "generate (rollout.py:88);decode_step (engine.py:322);sample (sampler.py:41)", 25,
     false},
    {"rollout_generate", "generate (rollout.py:95);prepare_batch (batch.py:30);detokenize (tokenizer.py:204)",
     110, true},
    {"rollout_generate",
     "generate (rollout.py:95);prepare_batch (batch.py:34);map_structure (tree.py:18);map_structure "
     "(tree.py:18);pad (batch.py:71)",
     190, true},
    {"actor_update",
     "update_policy (actor.py:201);prepare_batch (batch.py:34);map_structure (tree.py:18);pad (batch.py:71)",
     120, true},
    {"actor_update", "update_policy (actor.py:201);prepare_batch (batch.py:38);deserialize (protocol.py:57)",
     170, true},
    {"actor_update", "update_policy (actor.py:214);forward (model.py:152);attention (model.py:97)", 55,
     false},
    {"actor_update", "update_policy (actor.py:220);backward (tensor.py:581)", 80, false},
    {"actor_update", "update_policy (actor.py:226);optimizer_step (optimizer.py:133)", 20, false},
}};

}  // namespace
}  // namespace flame_demo

// One py-spy recording per stage and rank. A healthy run spends a tenth as long in prepare_batch.
void write_flame_demo(const Options& options, const std::filesystem::path& folder) {
  std::int64_t total = 0;
  std::int64_t plumbing = 0;
  for (int rank = 0; rank < options.ranks; ++rank) {
    Random random(options.seed, {rank});
    std::map<std::string_view, std::string> texts;
    for (const flame_demo::PlantedStack& stack : flame_demo::kStacks) {
      const std::int64_t usual = stack.samples * options.steps / (stack.plumbing && options.healthy ? 10 : 1);
      const std::int64_t samples = random.around(usual, 10);
      total += samples;
      if (stack.plumbing) plumbing += samples;
      texts[stack.stage] +=
          fmt::format("thread ({}): MainThread;<module> (worker.py:12);main_loop (worker.py:64);{} {}\n",
                      4100 + rank, stack.frames, samples);
    }
    for (const auto& [stage, text] : texts)
      save(folder / stage / fmt::format("rank{}.txt", rank), "# rlinsight: synthetic\n" + text);
  }
  save(folder / "README.txt",
       "Synthetic py-spy recordings, written by rlinsight-demo. No real job was profiled.\n");
  save(folder / "truth.json",
       fmt::format("{{\"synthetic\": true, \"samples\": {}, \"prepare_batch_samples\": {}}}\n", total,
                   plumbing));
}

}  // namespace rlinsight::demo
