#include "verl_lines.h"

namespace rlinsight::log_view {

// An editor drops the last line break too. Such a line ends as the others do, and not in half a timer.
bool VerlLines::is_whole_line(std::string_view items) const {
  const std::string_view last = items.substr(items.rfind(" - ") + 3);
  const std::string_view key = last.substr(0, last.find(':'));
  std::string_view value = last.substr(std::min(key.size() + 1, last.size()));
  const std::size_t point = value.find('.');
  const bool has_decimals = point != std::string_view::npos && value.size() - point > 3;
  const bool is_usual =
      last_keys_.empty() ? key.starts_with("perf/thr") || has_decimals : last_keys_.contains(key);
  return is_usual && take_number(value) && (has_decimals || !log_.recorder.is_timer(key));
}

void VerlLines::read_step(const CueHit& hit, std::string_view& rest) {
  // Not the key training/global_step. The m is the end of a colour.
  const char before = hit.start == 0 ? ' ' : log_.line[hit.start - 1];
  const auto step = before == '_' || before == '/' ? std::nullopt : take_step(rest);
  if (!step || !rest.starts_with(" - ")) return;
  if (!log_.is_ended && !is_whole_line(rest)) {
    rest.remove_prefix(rest.size());
    return log_.reject_record();
  }
  log_.begin_record(*step, hit.start);
  const bool is_whole = take_verl_items(rest, log_.recorder);
  // "step:3 - loading data" is some other message.
  log_.end_items(is_whole || log_.recorder.latest_key().empty());
  constexpr std::size_t kMostLastKeys = 16;
  if (log_.recorder.record_has_timer() && last_keys_.size() < kMostLastKeys &&
      !last_keys_.contains(log_.recorder.latest_key()))
    last_keys_.emplace(log_.recorder.latest_key());
}

}  // namespace rlinsight::log_view
