#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_scanner.h"

namespace rlinsight::stacks {
namespace {

using Members = std::map<std::string_view, JsonValue>;

Members members_of(std::string_view object, bool* whole = nullptr) {
  Members members;
  const bool read = JsonScanner(object).members(
      [&](std::string_view key, const JsonValue& value) { members[key] = value; });
  if (whole != nullptr) *whole = read;
  return members;
}

std::string string_of(const JsonValue& value) { return value.is_string ? decode_json_string(value.raw) : ""; }

// py-spy calls a profile `Thread 12 "MainThread"`, with `Process 11 ` before it when it follows subprocesses.
Cursor start_of_thread(const std::string& name, Recorder& recorder) {
  const std::size_t quote = name.find(" \"");
  if (quote == std::string::npos || !name.ends_with('"') || !contains(name, "Thread "))
    return recorder.start(name);
  const std::string id = name.substr(0, quote);
  return recorder.start(quote + 3 < name.size() ? name.substr(quote + 2, name.size() - quote - 3) : id, id);
}

struct Scale {
  FlameUnit unit = FlameUnit::Samples;
  double factor = 1;
};

std::optional<Scale> scale_of(std::string_view unit) {
  if (unit == "none" || unit.empty()) return Scale{};
  if (unit == "bytes") return Scale{FlameUnit::Bytes};
  double factor = 1;
  for (const std::string_view time : {"nanoseconds", "microseconds", "milliseconds", "seconds"}) {
    if (unit == time) return Scale{FlameUnit::Milliseconds, factor};
    factor *= 1e3;
  }
  return std::nullopt;
}

std::size_t frames_in_use(std::string_view profiles) {
  std::int64_t last = -1;
  for (const std::string_view profile : readable_elements(profiles)) {
    for (const std::string_view sample : readable_elements(members_of(profile)["samples"].raw)) {
      for (const std::string_view index : readable_elements(sample))
        last = std::max(last, parse_integer(index).value_or(-1));
    }
  }
  // No file has more frames in use than bytes.
  return last < 0 ? 0 : std::min(static_cast<std::size_t>(last), profiles.size()) + 1;
}

// py-spy writes its table of frames after the samples, and uses every entry. So the frames before the damage
// count from the table's start, and those after it from its end.
std::vector<std::string_view> salvaged_frames(std::string_view text, std::string_view profiles) {
  const std::size_t table = text.rfind(R"("frames":[)");
  if (table == std::string_view::npos) return {};
  text.remove_prefix(text.find('[', table));
  std::vector<std::string_view> frames = readable_elements(text);
  const std::size_t count = frames_in_use(profiles);
  if (count <= frames.size()) return frames;
  const std::size_t before = frames.size();
  frames.resize(count, R"json({"name":"(frame lost)"})json");
  std::size_t end = contains(text, "py-spy@") ? text.rfind("]}") : std::string_view::npos;
  for (std::size_t index = count; index > before + 1 && end != std::string_view::npos; --index) {
    const std::size_t start = text.rfind(R"(,{"name")", end - 1);
    if (start == std::string_view::npos) break;
    const std::string_view frame = text.substr(start + 1, end - start - 1);
    JsonScanner scanner(frame);
    const bool is_whole =
        scanner.members([](std::string_view, const JsonValue&) {}) && !scanner.repairs().any();
    if (!is_whole || scanner.position() != frame.data() + frame.size()) break;
    frames[index - 1] = frame;
    end = start;
  }
  return frames;
}

class SpeedscopeReader {
 public:
  SpeedscopeReader(const std::vector<std::string_view>& frames, Recorder& recorder) : recorder_(recorder) {
    functions_.reserve(frames.size());
    for (const std::string_view text : frames) {
      Members frame = members_of(text);
      const std::string name = string_of(frame["name"]);
      const std::string file = string_of(frame["file"]);
      FrameName parts{name, file};
      if (file.empty() && !name.starts_with("thread (")) parts = text_frame(name);
      if (name.empty()) parts.name = "(unnamed)";
      functions_.push_back(recorder.profile().tree.function(parts));
      if (name == "[self]") self_markers_.insert(functions_.back());
    }
  }

  // False if the profile is of an unknown kind.
  bool read(Members profile) {
    const auto scale = scale_of(profile["unit"].raw);
    const std::string_view type = profile["type"].raw;
    if (!scale || (type != "sampled" && type != "evented")) return false;
    scale_ = *scale;
    const Cursor root = start_of_thread(string_of(profile["name"]), recorder_);
    if (type == "sampled") {
      read_samples(root, readable_elements(profile["samples"].raw),
                   readable_elements(profile["weights"].raw));
    } else {
      read_events(root, readable_elements(profile["events"].raw), parse_weight(profile["endValue"].raw));
    }
    return true;
  }

 private:
  [[nodiscard]] std::optional<std::uint32_t> function_at(std::string_view index) const {
    if (index.ends_with(".0")) index.remove_suffix(2);
    const auto number = parse_integer(index);
    if (!number || *number < 0 || *number >= std::ssize(functions_)) return std::nullopt;
    return functions_[static_cast<std::size_t>(*number)];
  }

  // pyinstrument gives a function's own time to a child that is no function.
  Cursor enter(Cursor at, std::uint32_t function) {
    return self_markers_.contains(function) ? at : recorder_.enter_function(at, function);
  }

  void add(Cursor at, double weight) {
    const double value = weight * scale_.factor;
    recorder_.add(at, scale_.unit, scale_.unit == FlameUnit::Milliseconds ? std::round(value) : value);
  }

  std::optional<Cursor> enter_sample(Cursor at, std::string_view sample) {
    if (!sample.starts_with('[')) return std::nullopt;
    for (const std::string_view index : readable_elements(sample)) {
      const auto function = function_at(index);
      if (!function) return std::nullopt;
      at = enter(at, *function);
    }
    return at;
  }

  void read_samples(Cursor root, const std::vector<std::string_view>& samples,
                    const std::vector<std::string_view>& weights) {
    std::optional<Cursor> at;
    for (std::size_t index = 0; index < samples.size(); ++index) {
      ++records_;
      if (index == 0 || samples[index] != samples[index - 1]) at = enter_sample(root, samples[index]);
      const auto weight = index < weights.size() ? parse_weight(weights[index]) : std::nullopt;
      if (at && weight) {
        add(*at, *weight);
      } else {
        recorder_.reject(records_);
      }
    }
  }

  void read_events(Cursor root, const std::vector<std::string_view>& events, std::optional<double> end) {
    std::vector<std::pair<std::uint32_t, Cursor>> open;
    double now = 0;
    for (const std::string_view text : events) {
      ++records_;
      Members event = members_of(text);
      const auto time = parse_weight(event["at"].raw);
      const auto function = function_at(event["frame"].raw);
      const bool opens = event["type"].raw == "O";
      const bool closes = event["type"].raw == "C" && !open.empty() && open.back().first == function;
      if (!time || !function || *time < now || (!opens && !closes)) {
        recorder_.reject(records_);
        continue;
      }
      if (!open.empty()) add(open.back().second, *time - now);
      now = *time;
      if (opens) {
        open.emplace_back(*function, enter(open.empty() ? root : open.back().second, *function));
      } else {
        open.pop_back();
      }
    }
    if (!open.empty() && end) add(open.back().second, *end - now);
  }

  Recorder& recorder_;
  std::vector<std::uint32_t> functions_;  // by the file's frame index
  std::set<std::uint32_t> self_markers_;
  Scale scale_;
  std::uint64_t records_ = 0;
};

}  // namespace

void read_speedscope(const std::filesystem::path& path, Recorder& recorder) {
  StackProfile& profile = recorder.profile();
  const std::string text = read_whole(path);
  bool whole = false;
  Members root = members_of(text, &whole);
  profile.synthetic = root["rlinsight_synthetic"].raw == "true";
  if (!whole) {
    profile.diagnostics.push_back(
        diagnose(problems::kCorruptFile, profile.file, "its JSON is cut off or damaged"));
  }
  const std::vector<std::string_view> frames =
      root.contains("shared") ? readable_elements(members_of(root["shared"].raw)["frames"].raw)
                              : salvaged_frames(text, root["profiles"].raw);
  if (!whole && frames.empty()) return;
  SpeedscopeReader reader(frames, recorder);
  std::uint64_t unknown = 0;
  for (const std::string_view one : readable_elements(root["profiles"].raw)) {
    if (!reader.read(members_of(one))) ++unknown;
  }
  if (unknown > 0) {
    profile.diagnostics.push_back(
        diagnose(problems::kBadRecord, profile.file,
                 fmt::format("it has {} of an unknown type or unit", counted(unknown, "profile")), unknown));
  }
  recorder.finish("record");
}

}  // namespace rlinsight::stacks
