// The grouped matmuls of one msprobe folder: group_lists from the .pt files, the rest from dump.json.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "../problems.h"
#include "gmm_modules.h"
#include "gmm_ops.h"
#include "readers.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/torch_file.h"
#include "rlinsight/msprobe/dump_json.h"
#include "rlinsight/msprobe/dump_layout.h"
#include "token_count.h"

namespace rlinsight {
namespace experts {
namespace {

std::string_view name_of(const InputFile& file) { return file_name_of(file.path.native()); }

Backward backward_of(std::string_view stage) {
  if (contains_any(stage, {"update", "train"})) return Backward::Expected;
  return contains_any(stage, {"log_prob", "values", "generate"}) ? Backward::Never : Backward::Unknown;
}

LoadSource source_at(const std::filesystem::path& folder, const InputFile& file, const StageTable& stages) {
  const msprobe::DumpPlace place = msprobe::place_of_dump(folder, stages);
  std::filesystem::path relative = std::filesystem::path(file.relative).parent_path();
  if (file.path.parent_path() != folder) relative = relative.parent_path();
  return {{.step = place.step,
           .role = place.role,
           .rank = place.rank,
           .source = relative.empty() ? "." : relative},
          backward_of(stages.stage_of(place.role)),
          folder};
}

GroupList group_list_of(const std::vector<double>& values, bool two_columns) {
  GroupList list{std::vector<std::int64_t>(values.size()), two_columns};
  std::ranges::transform(values, list.values.begin(), token_count);
  return list;
}

GroupList read_group_list(const std::filesystem::path& path) {
  TorchFile file(path);
  const Tensor tensor = file.tensor(file.root());
  const auto& shape = tensor.shape();
  const bool two_columns = shape.size() == 2 && shape[1] == 2;
  const bool is_vector = std::ranges::count_if(shape, [](std::size_t length) { return length > 1; }) <= 1;
  if (tensor.size() == 0 || tensor.size() > kMostExperts || !(is_vector || two_columns))
    throw Error(
        fmt::format("its tensor has the shape [{}], which no group_list has", fmt::join(shape, ", ")));
  return group_list_of(tensor.values(), two_columns);
}

class DumpReader {
 public:
  DumpReader(const LoadSource& source, Diagnostics& diagnostics)
      : source_(source), diagnostics_(diagnostics), dump_{source.band, source.backward} {
    for (const InputFile& file : source.files) unread_.emplace(*group_list_key(name_of(file)), &file);
  }

  GmmDump read() {
    read_described_calls();
    for (const auto& [key, file] : unread_) add_from_file(call_named(key), *file);
    if (!std::ranges::all_of(dump_.calls, &GmmCall::described)) order_by_number();
    modules_.read_construct(plain_or_compressed(source_.folder / "construct.json"));
    return std::move(dump_);
  }

 private:
  [[nodiscard]] std::string relative(const std::filesystem::path& name) const {
    return (source_.band.source / name).lexically_normal();
  }

  template <typename Read>
  void add(GmmCall call, const Read& read_list) {
    try {
      const auto [known, is_new] = list_ids_.try_emplace(read_list(), dump_.lists.size());
      if (is_new) dump_.lists.push_back(known->first);
      call.list = known->second;
    } catch (const Error& error) {
      diagnostics_.push_back(diagnose(problems::kBadLoadFile, call.file, error.what()));
    }
    dump_.calls.push_back(std::move(call));
  }

  void add_from_file(GmmCall call, const InputFile& file) {
    call.file = file.relative;
    add(std::move(call), [&] { return read_group_list(file.path); });
  }

  void add_described(std::string_view key, DescribedCall described) {
    GmmCall& call = described.call;
    if (const auto file = unread_.find(key); file != unread_.end()) {
      add_from_file(std::move(call), *unread_.extract(file).mapped());
    } else if (!described.values.empty()) {
      call.file = relative("dump.json");
      add(std::move(call), [&] { return group_list_of(described.values, false); });
    } else if (source_.expects_files && group_list_key(described.tensor_file) == key) {
      // If the file exists but is not listed, input.path left it out, and it is not lost.
      const auto name = std::filesystem::path("dump_tensor_data") / described.tensor_file;
      std::error_code unknown;
      if (std::filesystem::exists(source_.folder / name, unknown)) return;
      diagnostics_.push_back(
          diagnose(problems::kMissingTensor, relative(name), "dump.json lists it, but it is absent"));
      dump_.calls.push_back(std::move(call));
    }
  }

  void read_described_calls() {
    const std::filesystem::path path =
        source_.dump_json ? source_.dump_json->path : source_.folder / "dump.json";
    std::error_code absent;
    if (!std::filesystem::is_regular_file(path, absent)) return;
    bool saw_call = false;
    const auto see = [&](std::string_view key, std::string_view json) {
      if (auto described = describe_call(key, json)) {
        saw_call = true;
        add_described(key, std::move(*described));
      }
      dump_.band.receives_input |= !saw_call && contains(key, "Distributed.") && contains(key, "recv.");
      modules_.see(key, json);
    };
    msprobe::DumpOutcome outcome = msprobe::read_dump_json(path, relative(path.filename()), see);
    modules_.settle_order();
    dump_.synthetic = outcome.synthetic;
    if (!dump_.calls.empty() || !unread_.empty())
      std::ranges::move(outcome.diagnostics, std::back_inserter(diagnostics_));
  }

  // Each op counts its calls apart, so without dump.json only the calls of one op can be put in order.
  void order_by_number() {
    std::map<std::string, std::size_t> weights;
    for (const GmmCall& call : dump_.calls) weights[call.op] += call.weight_gradient ? 0 : 1;
    const std::string op =
        std::ranges::max_element(weights, {}, [](const auto& one) { return one.second; })->first;
    const std::size_t others = std::erase_if(dump_.calls, [&](const GmmCall& call) { return call.op != op; });
    if (others > 0) {
      diagnostics_.push_back(diagnose(
          problems::kUnorderedCalls, dump_.band.source,
          fmt::format(
              "the order of different ops is unknown, so the layers come from {} alone, without {} of others",
              shortened(printable(op), 80), counted(others, "call")),
          others));
    }
    std::ranges::stable_sort(dump_.calls, {}, &GmmCall::number);
    warn_of_gaps();
    extend_recorded_type();
  }

  // Without dump.json, a number that is skipped may be a lost file or a call that had no group_list.
  void warn_of_gaps() {
    if (std::ranges::any_of(dump_.calls, &GmmCall::described) || !source_.expects_files) return;
    const std::uint64_t numbers = dump_.calls.back().number - dump_.calls.front().number + 1;
    if (numbers <= dump_.calls.size()) return;
    dump_.skips_calls = true;
    const std::uint64_t skipped = numbers - dump_.calls.size();
    diagnostics_.push_back(diagnose(
        problems::kSkippedCalls, dump_.band.source,
        fmt::format("its files skip {}, so later layers may be numbered too low", counted(skipped, "call")),
        skipped));
  }

  // A dump.json that is cut off still tells the type of the calls after the cut.
  void extend_recorded_type() {
    std::set<GroupListType> recorded;
    for (const GmmCall& call : dump_.calls) {
      if (call.type) recorded.insert(*call.type);
    }
    if (recorded.size() != 1) return;
    for (GmmCall& call : dump_.calls) {
      if (call.type) continue;
      call.type = *recorded.begin();
      call.source = TypeSource::DumpJson;
    }
  }

  const LoadSource& source_;
  Diagnostics& diagnostics_;
  GmmDump dump_;
  ModuleFinder modules_{dump_};
  std::map<std::string_view, const InputFile*> unread_;  // by key
  std::map<GroupList, std::uint32_t> list_ids_;
};

}  // namespace
}  // namespace experts

std::vector<LoadSource> find_gmm_dumps(const FileTree& tree, const StageTable& stages) {
  std::map<std::string, LoadSource> by_folder;
  for (const InputFile& file : tree.files) {
    const std::string_view name = experts::name_of(file);
    const bool has_list = experts::group_list_key(name).has_value();
    if (!has_list && plain_file_name(name) != "dump.json") continue;
    const std::filesystem::path folder = msprobe::dump_folder_of(file.path);
    const auto [entry, is_new] = by_folder.try_emplace(folder.native());
    if (is_new) entry->second = experts::source_at(folder, file, stages);
    if (has_list) entry->second.files.push_back(file);
    if (!has_list) entry->second.dump_json = file;
  }
  std::vector<LoadSource> sources;
  sources.reserve(by_folder.size());
  for (auto& [folder, source] : by_folder) sources.push_back(std::move(source));
  return sources;
}

GmmDump read_gmm_dump(const LoadSource& source, Diagnostics& diagnostics) {
  return experts::DumpReader(source, diagnostics).read();
}

}  // namespace rlinsight
