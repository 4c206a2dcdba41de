#include "recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "../problems.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kMostKeys = 4096;
constexpr std::size_t kMostSeries = 256;
constexpr std::size_t kMostCells = std::size_t{1} << 27U;  // records x series: 1 GiB
constexpr std::size_t kMostPoints = 4096;
constexpr std::size_t kLongestKey = 160;
constexpr double kLongestTimer = 1e7;  // 115 days

// Keys are shown, and a log also holds prompts.
bool looks_like_key(std::string_view key) {
  const auto is_odd = [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '{'; };
  return !key.empty() && key.size() <= kLongestKey && std::ranges::none_of(key, is_odd) &&
         (contains(key, "/") || !contains(key, " ")) && !contains(key, "://");
}

void merge_into(CurvePoint& point, const CurvePoint& next) {
  point.count += next.count;
  const double share = static_cast<double>(next.count) / point.count;
  point.mean = static_cast<float>(point.mean + (double{next.mean} - point.mean) * share);
  point.least = std::min(point.least, next.least);
  point.most = std::max(point.most, next.most);
}

void fold_pairs(std::vector<CurvePoint>& points) {
  for (std::size_t index = 0; 2 * index + 1 < points.size(); ++index) {
    points[index] = points[2 * index];
    merge_into(points[index], points[2 * index + 1]);
  }
  points.resize(points.size() / 2);
}

}  // namespace

void Recorder::begin_record(std::int64_t step, double clock) {
  record_has_timer_ = false;
  is_full_ = is_full_ || records() * (recording_.series.size() + 2) >= kMostCells;
  if (is_full_) return;
  if (clock > 0 && clock < 1e10) {
    recording_.clock.resize(records(), kNotLogged);
    recording_.clock.push_back(clock);
  }
  recording_.steps.push_back(step);
}

bool Recorder::continues_record(std::int64_t step, std::string_view key) {
  if (records() == 0 || recording_.steps.back() != step) return false;
  const auto index = index_of(key);
  return !index || keys_[*index].records != records();
}

std::optional<std::size_t> Recorder::new_key(std::string_view key) {
  if (!looks_like_key(key)) return std::nullopt;
  Key entry{.is_timer = is_timer(key), .next = keys_.size() + 1};
  const bool is_kept = entry.is_timer || is_measure_key(*table_, key);
  if (is_kept ? recording_.series.size() == kMostSeries : keys_.size() >= kMostKeys) {
    has_too_many_keys_ = true;
    return std::nullopt;
  }
  if (is_kept) {
    entry.series = recording_.series.size();
    recording_.series.push_back({std::string(key)});
  }
  has_timers_ = has_timers_ || entry.is_timer;
  recording_.curves.push_back({std::string(key)});
  keys_.push_back(entry);
  return indexes_.emplace(key, keys_.size() - 1).first->second;
}

std::optional<std::size_t> Recorder::index_of(std::string_view key) {
  if (next_ < keys_.size() && key == expected_key()) return next_;
  const auto found = indexes_.find(key);
  return found == indexes_.end() ? new_key(key) : found->second;
}

void Recorder::close_point(std::size_t index) {
  Key& entry = keys_[index];
  std::vector<CurvePoint>& points = recording_.curves[index].points;
  if (entry.open.count == 0) return;
  if (points.size() == kMostPoints) {
    fold_pairs(points);
    entry.per_point *= 2;
  }
  entry.open.mean = static_cast<float>(entry.sum / entry.open.count);
  points.push_back(entry.open);
  entry.open.count = 0;
}

void Recorder::add_to_curve(std::size_t index, float value) {
  Key& entry = keys_[index];
  if (entry.open.count == 0) {
    entry.open = {static_cast<std::uint32_t>(records() - 1), 0, value, value, value};
    entry.sum = 0;
  }
  entry.sum += value;
  entry.open.least = std::min(entry.open.least, value);
  entry.open.most = std::max(entry.open.most, value);
  if (++entry.open.count == entry.per_point) close_point(index);
}

void Recorder::add(std::string_view key, double value) {
  if (const auto index = index_of(key)) add_at(*index, value);
}

void Recorder::add_at(std::size_t index, double value) {
  if (is_full_ || records() == 0) return;
  Key& entry = keys_[index];
  keys_[latest_].next = index;
  latest_ = index;
  next_ = entry.next;
  entry.records = records();
  if (std::isnan(value)) return;
  // A clock that is set back can make a short timer slightly negative.
  if (entry.is_timer && (value < -1 || value > kLongestTimer)) return count_damage(place_);
  if (std::abs(value) > FLT_MAX) return;
  add_to_curve(index, static_cast<float>(value));
  if (!entry.series) return;
  record_has_timer_ = record_has_timer_ || entry.is_timer;
  Column& values = recording_.series[*entry.series].values;
  if (values.size() != records() - 1) values.resize(records() - 1, kNotLogged);
  values.push_back(entry.is_timer ? std::max(value, 0.0) : value);
}

void Recorder::count_damage(std::uint64_t place) {
  if (damaged_ > 0 && place == latest_damage_) return;
  if (damaged_++ == 0) first_damage_ = place;
  latest_damage_ = place;
}

void Recorder::finish(const LogSource& source, StreamDamage damage, LogFile& out) {
  const auto report = [&](const Problem& problem, const std::string& cause, std::uint64_t count = 1) {
    out.diagnostics.push_back(diagnose(problem, source.file.relative, cause, count));
  };
  if (damage == StreamDamage::Cut) report(problems::kCutFile, "the compressed data ends too soon");
  if (damage == StreamDamage::Corrupt) report(problems::kCorruptFile, "its data is damaged");
  if (damaged_ > 0) {
    report(problems::kBadRecord,
           fmt::format("{} damaged, the first at {} {}",
                       counted(damaged_, "record") + (damaged_ == 1 ? " is" : " are"),
                       source.format == LogFormat::Events ? "byte" : "line", first_damage_),
           damaged_);
  }
  if (is_unfinished_ && damage == StreamDamage::None)
    report(problems::kUnfinishedRecord, "the file ends in the middle of a record");
  if (has_too_many_keys_) {
    report(problems::kLogOverLimit,
           fmt::format("it has more than {} metrics or {} timers, and the later ones are left out",
                       with_commas(kMostKeys), kMostSeries));
  }
  if (is_full_)
    report(problems::kLogOverLimit, fmt::format("only its first {} fit", counted(records(), "record")));
  for (std::size_t index = 0; index < keys_.size(); ++index) close_point(index);
  out.recordings.push_back(std::move(recording_));
}

}  // namespace rlinsight::log_view
