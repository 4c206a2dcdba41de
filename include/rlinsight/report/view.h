#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "rlinsight/cluster/input.h"
#include "rlinsight/config/config.h"
#include "rlinsight/report/output_names.h"
#include "rlinsight/report/view_result.h"
#include "rlinsight/trace/capture_reader.h"

// The one interface between the pipeline and a view. A run goes:
//
//   1. View::start, for every view. It finds its input, and requests its part of each capture.
//   2. The captures are read, each once, and every request gets its part.
//   3. Analysis::finish, for every view in turn.
//   4. The gates are checked, and the outputs are made.
namespace rlinsight {

struct OutputPlace {
  std::filesystem::path folder;
  std::optional<std::string> picture;  // "loads.png", where output.path names one
};

// It lives until the outputs are written.
struct ViewInput {
  const Config& config;
  const StageTable& stages;
  const OutputPlace& output;
  Cluster& cluster;
  const Input& files;
  CaptureReader& captures;              // of `files`
  const ViewInput* baseline = nullptr;  // the same for baseline.path, if it is set
  bool is_baseline = false;

  // Which of several runs in one folder to show. Nothing means the newest.
  [[nodiscard]] std::optional<std::int64_t> run() const {
    return is_baseline || !config.has("input.run") ? std::nullopt
                                                   : std::optional(config.integer("input.run"));
  }
  // Whether the user chose the views. Otherwise each is only tried.
  [[nodiscard]] bool named() const { return !config.named_views().empty(); }
};

// Why a view has nothing to show.
struct NothingToShow {
  std::string reason;        // with what to do
  bool found_files = false;  // it did find its kind of input
};

using ViewOutcome = std::variant<ViewResult, NothingToShow>;

// One view's work on one run.
class Analysis {
 public:
  Analysis() = default;
  virtual ~Analysis() = default;
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  // Whether it is known, before anything is read, that the view has something to read.
  [[nodiscard]] virtual bool has_input() const { return false; }
  // Adds the view's diagnostics, findings and gates to the report. Throws Error for wrong usage.
  virtual ViewOutcome finish(Report& report) = 0;
};

// For --help.
struct ViewHelp {
  std::string_view summary;  // what it shows, in at most 85 characters
  std::string_view reads;
  std::string_view example;  // one command
  std::string_view manual;   // its page in docs/
};

// One way of looking at the input: a folder of src/views, and a row in app/views.cpp.
struct View {
  std::string_view name;  // a value of preset=, and the first part of its keys
  ViewHelp help;
  std::vector<config::Key> keys;  // one of them is NAME.parser.type
  FindingCatalogue finding_kinds;
  std::vector<OutputName> outputs;  // all that it can write
  std::unique_ptr<Analysis> (*start)(const ViewInput& input) = nullptr;
  // These two tell whether the view would show something if it were named, for the line that suggests it. In
  // doubt they say no. The first is asked only if the view has not looked for its files. The second may be
  // null.
  bool (*has_files)(const ViewInput& input) = nullptr;
  bool (*fits_captures)(const CaptureContents& contents) = nullptr;
  // Refuses keys that do not fit together, before anything is read. It may be null.
  void (*check_keys)(const Config& config) = nullptr;
  bool output_path_may_name_picture = false;
};

// For View::has_files. `test` is a task that gives a bool for a FileTree, on the node that has it.
template <typename Test>
bool any_tree_passes(const ViewInput& input, const Test& test) {
  bool passes = false;
  input.cluster.run(test, input.files.trees, [&](std::size_t /*index*/, bool own) { passes |= own; });
  return passes;
}

// For View::start, where a view reads no captures and so does all its work in one function.
template <ViewOutcome (*Analyse)(const ViewInput&, Report&)>
std::unique_ptr<Analysis> start_without_captures(const ViewInput& input) {
  class Deferred : public Analysis {
   public:
    explicit Deferred(const ViewInput& own) : input_(own) {}
    ViewOutcome finish(Report& report) override { return Analyse(input_, report); }

   private:
    const ViewInput& input_;
  };
  return std::make_unique<Deferred>(input);
}

}  // namespace rlinsight
