#include <algorithm>

#include "readers.h"
#include "rlinsight/io/trace_reader.h"

namespace rlinsight::stacks {
namespace {

struct OpenFrames {
  std::vector<Cursor> frames;
  Nanos now = 0;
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
  for (TraceEvent event; reader.next(event);) {
    ++number;
    if (event.phase == 'M') continue;
    auto& [frames, now] = threads[{std::string(event.pid), std::string(event.tid)}];
    const bool begins = event.phase == 'B';
    if (!event.start || (!begins && (event.phase != 'E' || frames.empty()))) {
      recorder.reject(number);
      continue;
    }
    if (!frames.empty()) {
      recorder.add(frames.back(), FlameUnit::Milliseconds,
                   static_cast<double>(*event.start) - static_cast<double>(now));
    }
    now = frames.empty() ? *event.start : std::max(now, *event.start);
    if (begins) {
      const Cursor caller =
          frames.empty() ? recorder.start("thread " + std::string(event.tid)) : frames.back();
      frames.push_back(recorder.enter(caller, {decode_json_string(event.name), file_in_args(event.args)}));
    } else {
      frames.pop_back();
    }
  }
  recorder.profile().diagnostics = reader.diagnostics(recorder.profile().file);
  recorder.finish("event");
}

}  // namespace rlinsight::stacks
