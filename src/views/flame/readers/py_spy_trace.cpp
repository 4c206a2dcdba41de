#include <algorithm>

#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/io/trace_reader.h"

namespace rlinsight::stacks {
namespace {

// The calls that are open on one thread.
class OpenFrames {
 public:
  OpenFrames(Recorder& recorder, Cursor root) : recorder_(recorder), root_(root) {}

  [[nodiscard]] bool empty() const { return frames_.empty(); }

  void advance(Nanos time) {
    if (!empty())
      recorder_.add(frames_.back().at, FlameUnit::Milliseconds,
                    static_cast<double>(time) - static_cast<double>(now_));
    now_ = empty() ? time : std::max(now_, time);
  }

  void begin(std::string name, const std::string& file) {
    const Cursor at = recorder_.enter(empty() ? root_ : frames_.back().at, {name, file});
    frames_.push_back({std::move(name), at});
  }

  // By name, so that an event that was lost does not shift every later stack. False if no such call is open.
  bool end(const std::string& name) {
    for (std::size_t skipped = 0; skipped < std::min(frames_.size(), kMostLostEnds); ++skipped) {
      const std::size_t depth = frames_.size() - skipped - 1;
      if (!name.empty() && frames_[depth].name != name) continue;
      frames_.resize(depth);
      ended_early_ += skipped;
      return true;
    }
    if (ended_early_ == 0) return false;
    --ended_early_;
    return true;
  }

 private:
  static constexpr std::size_t kMostLostEnds = 64;

  struct Frame {
    std::string name;
    Cursor at;
  };

  Recorder& recorder_;
  Cursor root_;
  std::vector<Frame> frames_;
  std::size_t ended_early_ = 0;  // with a caller; their own ends may follow
  Nanos now_ = 0;
};

std::string file_in_args(std::string_view args) {
  std::string file;
  JsonScanner(args).members([&](std::string_view key, const JsonValue& value) {
    if (key == "filename" && value.is_string) file = decode_json_string(value.raw);
  });
  return file;
}

}  // namespace

void read_chrome_trace(const std::filesystem::path& path, Recorder& recorder) {
  TraceReader reader(path, [](std::string_view, const JsonValue&) {});
  std::map<std::pair<std::string, std::string>, OpenFrames> threads;
  std::uint64_t number = 0;
  Nanos last = 0;
  for (TraceEvent event; reader.next(event);) {
    ++number;
    if (event.phase == 'M') continue;
    if (!event.start || (event.phase != 'B' && event.phase != 'E')) {
      recorder.reject(number);
      continue;
    }
    const std::string tid(event.tid);
    const Cursor root = recorder.start("thread " + tid, event.pid);
    OpenFrames& frames = threads.try_emplace({std::string(event.pid), tid}, recorder, root).first->second;
    frames.advance(*event.start);
    last = std::max(last, *event.start);
    if (event.phase == 'B') {
      frames.begin(decode_json_string(event.name), file_in_args(event.args));
    } else if (!frames.end(decode_json_string(event.name))) {
      recorder.reject(number);
    }
  }
  // py-spy writes in order of time, and ends every call and the array. So a call that is open lasted until a
  // cut.
  bool is_cut = reader.ending() == TraceEnding::Unclosed;
  for (auto& [id, frames] : threads) {
    is_cut = is_cut || !frames.empty();
    frames.advance(last);
  }
  Diagnostics& found = recorder.profile().diagnostics;
  found = reader.diagnostics(recorder.profile().file);
  if (is_cut)
    std::erase_if(found, [](const Diagnostic& one) { return one.code == problems::kUnclosedFile.code; });
  recorder.finish("event", is_cut && !any_loss(found) ? StreamDamage::Cut : StreamDamage::None);
}

}  // namespace rlinsight::stacks
