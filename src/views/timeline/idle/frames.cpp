#include "frames.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "rlinsight/base/text.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight::idle {
namespace {

constexpr std::size_t kLongestFrameName = 80;
constexpr std::size_t kLongestStackLine = 120;

// "torch/optim/sgd.py(93): step"
struct PythonName {
  std::string_view path;
  std::string_view line;
  std::string_view function;

  [[nodiscard]] std::string text(bool whole_path) const {
    return fmt::format("{} ({}:{})", function, whole_path ? path : path.substr(path.rfind('/') + 1), line);
  }
};

std::optional<PythonName> python_name_in(std::string_view name) {
  const std::size_t close = name.rfind("): ");
  const std::size_t open = close == std::string_view::npos ? close : name.rfind('(', close);
  if (open == std::string_view::npos) return std::nullopt;
  return PythonName{name.substr(0, open), name.substr(open + 1, close - open - 1), name.substr(close + 3)};
}

// torch writes paths from the folder that Python imports from, and torch_npu sometimes whole.
bool is_pythons_own(std::string_view path) {
  if (contains(path, "/lib/python") && !contains(path, "-packages/")) return true;
  return starts_with_any(
      path, {"<", "threading.py", "queue.py", "contextlib.py", "functools.py", "runpy.py", "selectors.py",
             "socket.py", "subprocess.py", "copy.py", "pickle.py", "typing.py", "inspect.py",
             "multiprocessing/", "concurrent/", "asyncio/", "logging/", "json/", "importlib/"});
}

bool is_wrapper(const PythonName& name) {
  return is_among(name.function, {"_call_impl", "_wrapped_call_impl", "decorate_context", "wrapper",
                                  "wrapped", "inner", "_wrap", "_fn"}) ||
         contains_any(name.path,
                      {"torch/_ops.py", "torch/utils/_contextlib.py", "torch/autograd/profiler.py"});
}

// Who calls these says more than they do.
bool is_torchs_plumbing(std::string_view path) {
  return contains_any(path, {"torch/_tensor", "torch/cuda/", "torch_npu/npu/", "torch/nn/functional.py",
                             "torch/nn/modules/", "torch/autograd/function.py", "torch/autograd/graph.py",
                             "torch/distributed/distributed_c10d.py"});
}

Frame notable(HostActivity activity, std::string name = "") {
  return {Role::Notable, activity, false, std::move(name)};
}
Frame notable_for_caller(HostActivity activity) { return {Role::Notable, activity, true}; }

Frame python_frame(std::string_view name) {
  if (name == "<built-in function collect>") return notable_for_caller(HostActivity::GarbageCollection);
  if (contains_any(name, {"_cuda_emptyCache", "_npu_emptyCache"}))
    return notable_for_caller(HostActivity::Allocation);
  const auto parts = python_name_in(name);
  if (!parts) return {};
  if (contains_any(parts->path, {"torch/utils/data/dataloader.py", "torchdata/stateful_dataloader/"}))
    return notable(HostActivity::DataLoading, "DataLoader");
  if (contains_any(parts->path, {"torch/profiler/profiler.py", "torch_npu/profiler/profiler.py"}))
    return notable(HostActivity::Profiler);
  if (is_wrapper(*parts)) return {Role::Wrapper};
  if (parts->function.starts_with('<') || is_pythons_own(parts->path) || is_torchs_plumbing(parts->path))
    return {};
  return {Role::Telling, HostActivity::Function, false, parts->text(false)};
}

Frame runtime_frame(std::string name) {
  if (is_synchronisation(name)) return notable_for_caller(HostActivity::Synchronisation);
  if (contains_any(name, {"Malloc", "cudaFree", "hipFree", "aclrtFree", "HostAlloc", "HostFree",
                          "HostRegister", "MemAlloc", "MemFree", "MemCreate", "MemRelease", "MemMap",
                          "MemUnmap", "MemSetAccess", "MapMem", "UnmapMem"}))
    return notable_for_caller(HostActivity::Allocation);
  return {Role::Whole, HostActivity::Operator, false, std::move(name)};
}

// In Nsight, and in torch's traces of 2021, operators and annotations are recorded alike.
Frame named_frame(std::string name, HostFrameKind kind, const StageTable& stages) {
  if (name.starts_with("enumerate(DataLoader)")) return notable(HostActivity::DataLoading, "DataLoader");
  if (name.starts_with("gloo:")) return notable_for_caller(HostActivity::HostCollective);
  // These stand for the whole job.
  if (is_profiler_step(name) || is_engine_iteration(name) || stages.is_known(name) || name == kStepRole)
    return {};
  if (name.starts_with(kAutogradNode) || name.starts_with("Enqueue")) return {};
  if (starts_with_any(name, {"aten::", "c10d::", "Dequeue@"}))
    return {Role::Whole, HostActivity::Operator, false, std::move(name)};
  return {Role::Telling, kind == HostFrameKind::Operator ? HostActivity::Operator : HostActivity::Function,
          false, std::move(name)};
}

Frame frame_named(std::string name, HostFrameKind kind, const StageTable& stages) {
  if (name == kNameLeftOut) return {};
  // torch and SGLang use the first name, and torch_npu the second.
  if (name == "Python GC" || name == "GC") return notable(HostActivity::GarbageCollection);
  if (kind == HostFrameKind::Python) return python_frame(name);
  if (kind == HostFrameKind::Runtime) return runtime_frame(std::move(name));
  return named_frame(std::move(name), kind, stages);
}

}  // namespace

std::string telling_function(std::string_view python_call) {
  const Frame frame = python_frame(python_call);
  return frame.role == Role::Telling ? shortened(frame.name, kLongestFrameName) : "";
}

std::string steady_name(std::string_view name) {
  const std::size_t address = name.ends_with('>') ? name.rfind(" at 0x") : std::string_view::npos;
  if (address != std::string_view::npos) return std::string(name.substr(0, address)) + ">";
  return std::string(
      name.substr(0, std::min({name.find(", seq = "), name.find(", op_id = "), name.find(", sizes = ")})));
}

const Frame& Frames::add(const HostCall& call) {
  Frame& frame = frames_.emplace_back(frame_named(steady_name(trace_.names[call.name]), call.kind, stages_));
  frame.name = shortened(frame.name, kLongestFrameName);
  by_name_[call.name] = &frame;
  return frame;
}

std::string Frames::stack_line(const HostCall& call) const {
  const std::string name = steady_name(trace_.names[call.name]);
  const auto parts = call.kind == HostFrameKind::Python ? python_name_in(name) : std::nullopt;
  return shortened(parts ? parts->text(true) : name, kLongestStackLine);
}

}  // namespace rlinsight::idle
