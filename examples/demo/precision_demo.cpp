// msprobe statistics of a small transformer, twice: baseline/ is sound, and run/ differs from it by rounding.
// In the last stage of its last step, one op on one rank of run/ also scales wrongly, and a later one
// overflows.
#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "files.h"
#include "kinds.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "simulator/random.h"

namespace rlinsight::demo::precision {
namespace {

constexpr int kOpsPerLayer = 15;
constexpr double kWrongScale = 6;

struct Pass {
  int step = 0;
  std::string_view stage;
  int rank = 0;
  bool is_baseline = false;
};

struct Plan {
  Options options;
  std::vector<std::string_view> stages;
  int layers = 0;
  int faulty_rank = 0;
  int diverging_layer = 0;
  int overflowing_layer = 0;

  [[nodiscard]] bool goes_wrong(const Pass& pass) const {
    return !options.healthy && !pass.is_baseline && pass.step == options.steps && pass.stage == stages.back();
  }
};

Plan plan_of(const Options& options) {
  const std::vector<std::string_view> all{"actor_compute_log_prob", "ref_compute_log_prob", "actor_update"};
  const int layers = std::max(3, options.kernels / kOpsPerLayer);
  const auto chosen = static_cast<int>(Random(options.seed, {}).between(0, options.ranks - 1));
  if (options.slow_rank >= options.ranks) throw Error("--slow-rank must be below --ranks.", ExitCode::Usage);
  return {options,    {all.end() - std::min(options.stages, 3), all.end()},
          layers,     options.slow_rank < 0 ? chosen : options.slow_rank,
          layers / 3, 2 * layers / 3};
}

// A tensor is known by its Norm alone.
std::string tensor_json(double norm) {
  const auto spelled = [](double value) -> std::string {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
    return fmt::format("{:.9g}", value);
  };
  return fmt::format(
      R"({{"type": "torch.Tensor", "dtype": "torch.float16", "shape": [4, 512, 1024], "Max": {}, "Min": {}, )"
      R"("Mean": {}, "Norm": {}, "requires_grad": true}})",
      spelled(norm / 290), spelled(norm / -310), spelled(norm / 4e6), spelled(norm));
}

class PassWriter {
 public:
  PassWriter(const Plan& plan, const Pass& pass, const std::filesystem::path& path)
      : plan_(plan),
        pass_(pass),
        file_(path),
        data_(plan.options.seed, {pass.step, std::ssize(pass.stage), pass.rank}),
        rounding_(plan.options.seed + 1, {pass.step, std::ssize(pass.stage), pass.rank}) {}

  void write() {
    file_.print(
        R"({{"task": "statistics", "level": "L1", "framework": "pytorch", "rlinsight_synthetic": true, )"
        R"("dump_data_dir": null, "data": {{)");
    double hidden = call("Functional.embedding", {}, 1400);
    for (int layer = 0; layer < plan_.layers; ++layer) hidden = mlp(attention(hidden, layer), layer);
    call("Functional.log_softmax", {hidden}, hidden * 3);
    file_.print("\n}}}}\n");
    file_.close();
  }

 private:
  double record(const std::string& function, const std::vector<double>& inputs, double output) {
    std::vector<std::string> arguments(inputs.size());
    std::ranges::transform(inputs, arguments.begin(), tensor_json);
    file_.print(R"({}
 "{}.{}.forward": {{"input_args": [{}], "input_kwargs": {{}}, "output": [{}]}})",
                calls_.empty() ? "" : ",", function, calls_.contains(function) ? calls_.at(function) : 0,
                joined(arguments, ", "), tensor_json(output));
    ++calls_[function];
    return output;
  }

  // Both runs see the same data, and only one has rounding errors.
  double call(const std::string& function, const std::vector<double>& inputs, double output) {
    const double rounding =
        pass_.is_baseline ? 0 : 1e-7 * static_cast<double>(rounding_.between(-2000, 2000));
    return record(function, inputs, output * (1 + rounding));
  }

  double gain(double mean) { return mean * static_cast<double>(data_.around(1000, 30)) / 1000; }

  [[nodiscard]] bool is_faulty() const { return plan_.goes_wrong(pass_) && pass_.rank == plan_.faulty_rank; }

  // Like a real norm, it forgets the scale of its input, but not that it was infinite.
  double normalise(double hidden) {
    const double scale = gain(1450);
    return call("Functional.layer_norm", {hidden}, std::isfinite(hidden) ? scale : NAN);
  }

  double attention(double hidden, int layer) {
    const double normal = normalise(hidden);
    const double query = call("Functional.linear", {normal}, normal * gain(0.8));
    const double key = call("Functional.linear", {normal}, normal * gain(0.8));
    const double scores = call("Torch.matmul", {query, key}, query * key * gain(0.01));
    const double wrong = is_faulty() && layer == plan_.diverging_layer ? kWrongScale : 1;
    const double scaled = call("Tensor.__mul__", {scores}, scores / 8 * wrong);
    const double weights = call("Tensor.softmax", {scaled}, scaled * gain(0.02));
    const double mixed = call("Torch.matmul", {weights, normal}, weights * gain(20));
    return call("Tensor.__add__", {hidden, mixed}, hidden + mixed / 4);
  }

  double mlp(double hidden, int layer) {
    const bool overflows = plan_.goes_wrong(pass_) && layer == plan_.overflowing_layer;
    const double normal = normalise(hidden);
    const double wide = call("Functional.linear", {normal}, normal * gain(6));
    const double gated = call("Functional.gelu", {wide}, wide * gain(0.5));
    const double part =
        call("Functional.linear", {gated}, gated * gain(0.1) * (overflows && is_faulty() ? INFINITY : 1));
    // Fresh memory holds anything, and is no fault.
    const double buffer =
        record("Torch.empty", {}, (layer + (pass_.is_baseline ? 1 : 0)) % 2 == 0 ? NAN : 3e5);
    const double sum =
        call("Distributed.reduce_scatter_tensor", {buffer, part}, overflows ? INFINITY : part * 1.4);
    return call("Tensor.__add__", {hidden, sum}, hidden + sum / 4);
  }

  const Plan& plan_;
  Pass pass_;
  TextFile file_;
  Random data_;
  Random rounding_;
  std::map<std::string, int> calls_;
};

std::string truth_of(const Plan& plan) {
  JsonWriter json(1);
  const auto planted = [&](std::string_view key, const std::string& op) {
    json.key(key);
    if (plan.options.healthy) {
      json.null();
      return;
    }
    json.begin_object().key("op").text(op).key("step").integer(plan.options.steps);
    json.key("stage").text(plan.stages.back()).key("rank").integer(plan.faulty_rank).end_object();
  };
  json.begin_object();
  planted("first_non_finite", fmt::format("Functional.linear.{}.forward", 4 * plan.overflowing_layer + 3));
  planted("first_divergence", fmt::format("Tensor.__mul__.{}.forward", plan.diverging_layer));
  return json.end_object().take() + '\n';
}

}  // namespace
}  // namespace rlinsight::demo::precision

namespace rlinsight::demo {

void write_precision_demo(const Options& options, const std::filesystem::path& folder) {
  const precision::Plan plan = precision::plan_of(options);
  std::vector<precision::Pass> passes;
  for (int step = 1; step <= options.steps; ++step) {
    for (const std::string_view stage : plan.stages) {
      for (int rank = 0; rank < options.ranks; ++rank)
        passes.insert(passes.end(), {{step, stage, rank, false}, {step, stage, rank, true}});
    }
  }
  parallel_for(passes.size(), usable_cores(), [&](std::size_t index) {
    const precision::Pass& pass = passes[index];
    const auto file = fmt::format("{}/step_{}/{}/step0/rank{}/dump.json",
                                  pass.is_baseline ? "baseline" : "run", pass.step, pass.stage, pass.rank);
    precision::PassWriter(plan, pass, folder / file).write();
  });
  save(folder / "truth.json", precision::truth_of(plan));
  save(folder / "README.txt",
       "Synthetic msprobe dumps, written by rlinsight-demo. No job recorded them. truth.json says what was "
       "planted.\n"
       "Try: rlinsight input.path=run baseline.path=baseline\n");
}

}  // namespace rlinsight::demo
