#include "bullets.h"

#include <array>

#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

struct BulletKey {
  std::string_view label;
  std::string_view key;  // as NeMo-RL has it in TensorBoard
  double factor = 1;
};

constexpr std::array<BulletKey, 8> kBulletKeys{{
    {"Total step time", "timing/train/total_step_time"},
    {"Total validation time", "timing/validation/total_validation_time"},
    {"Mean Generation Length", "train/mean_gen_tokens_per_sample"},
    {"Mean Total Tokens per Sample", "train/mean_total_tokens_per_sample"},
    {"Training Model Floating Point Utilization", "performance/train_fp_utilization", 0.01},
    {"E2E (Tokens/sec/gpu)", "performance/tokens_per_sec_per_gpu"},
    {"Loss", "train/loss"},
    {"Avg Reward", "train/reward"},
}};

}  // namespace

void Bullets::read_epoch_banner(std::string_view rest) {
  epoch_ = std::clamp<std::int64_t>(take_step(rest).value_or(1), 1, 1'000'000);
}

// 3/100 =====. The number starts again in each epoch.
void Bullets::read_step_banner(std::string_view rest) {
  const auto step = take_step(rest);
  const auto per_epoch = take(rest, "/") ? take_step(rest) : std::nullopt;
  if (step && per_epoch) banner_step_ = std::min((epoch_ - 1) * *per_epoch + *step, kLastStep);
}

bool Bullets::read_bullet(std::string_view rest) {
  const std::size_t colon = rest.find(": ");
  if (colon == std::string_view::npos) return false;
  const std::string_view label = trimmed(rest.substr(0, colon));
  rest.remove_prefix(colon + 2);
  const auto number = take_number(rest);
  const auto* const known = std::ranges::find(kBulletKeys, label, &BulletKey::label);
  const bool is_timer = log_.block == Block::Bullets && rest.starts_with("s (") && !contains(label, " ");
  if (!number || (known == kBulletKeys.end() && !is_timer) || (!log_.is_ended && rest.empty())) return false;
  const std::string key = is_timer ? "timing/train/" + std::string(label) : std::string(known->key);
  if (known == kBulletKeys.begin()) {
    // Without banners, the steps are counted.
    if (banner_step_ == timed_step_) ++banner_step_;
    timed_step_ = banner_step_;
    log_.begin_record(banner_step_, log_.line.size(), Block::Bullets);
  } else if (!log_.recorder.continues_record(banner_step_, key)) {
    log_.begin_record(banner_step_, log_.line.size());
  }
  log_.recorder.add(key, *number * (is_timer ? 1 : known->factor));
  if (known == kBulletKeys.begin()) log_.end_items(true);
  return true;
}

void Bullets::follow_block() {
  constexpr std::string_view kThroughput = kBulletKeys[5].label;
  if (const std::size_t at = log_.line.find(kThroughput); at != std::string_view::npos)
    read_bullet(log_.line.substr(at));
  if (contains(log_.line, "• ")) log_.block_line = log_.lines;
  if (contains(log_.line, "= Step ")) log_.block = Block::None;
}

}  // namespace rlinsight::log_view
