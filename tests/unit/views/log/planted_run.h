#pragma once

#include <functional>
#include <random>

#include "views/log/analysis/questions.h"
#include "views/log/runs/launch.h"

// Synthetic runs of verl, with what is planted in them.
namespace rlinsight::log_view {

struct Plant {
  std::uint32_t seed = 1;
  int steps = 100;
  double noise = 0.03;  // of each timer, as a share
  double token_noise = 0.04;
  double memory = 0;         // how much of a step's noise the next one keeps
  double stalls = 0;         // the chance that a timer takes up to twice as long in a step
  double fixed_share = 0.1;  // of a timer, which does not depend on tokens
  std::function<double(int step)> length = [](int) { return 1.0; };
  std::function<double(std::string_view timer, int step)> pace = [](std::string_view, int) { return 1.0; };
};

inline constexpr std::array<std::pair<const char*, double>, 4> kPlantedSeconds{
    {{"gen", 30}, {"old_log_prob", 8}, {"ref", 7}, {"update_actor", 27}}};

// With a warm-up, validation every 5 steps and a checkpoint every 20, both inside the step's timer.
inline RunAnalysis analysed(const Plant& plant) {
  static const TimerTable table = builtin_timer_table();
  std::mt19937 random(plant.seed);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  std::array<double, kPlantedSeconds.size() + 1> drift{};
  const auto jitter = [&](std::size_t source, double size) {
    drift[source] =
        plant.memory * drift[source] + std::sqrt(1 - plant.memory * plant.memory) * normal(random);
    return std::exp(size * drift[source]);
  };
  Launch launch{.files = {"train.log"}, .has_start = true};
  for (const char* key : {"response_length/mean", "prompt_length/mean", "perf/total_num_tokens",
                          "timing_s/testing", "timing_s/save_checkpoint", "timing_s/step"})
    launch.series.push_back({key});
  for (const auto& [name, seconds] : kPlantedSeconds)
    launch.series.push_back({std::string("timing_s/") + name});

  for (int step = 1; step <= plant.steps; ++step) {
    const double response = 500 * plant.length(step) * jitter(kPlantedSeconds.size(), plant.token_noise);
    Column row{response, 100, 1024 * (response + 100), step % 5 == 0 ? 45 : kNotLogged,
               step % 20 == 0 ? 160 : kNotLogged};
    row.push_back(0.3 + or_zero(row[3]) + or_zero(row[4]));
    for (std::size_t timer = 0; timer < kPlantedSeconds.size(); ++timer) {
      const auto& [name, seconds] = kPlantedSeconds[timer];
      const double tokens = timer == 0 ? response / 500 : (response + 100) / 600;
      const double stall = step == 1 || uniform(random) < plant.stalls ? 1 + uniform(random) : 1;
      row.push_back(seconds * std::lerp(tokens, 1.0, plant.fixed_share) * plant.pace(name, step) * stall *
                    jitter(timer, plant.noise));
      row[5] += row.back();
    }
    launch.steps.push_back(step);
    for (std::size_t index = 0; index < row.size(); ++index)
      launch.series[index].values.push_back(row[index]);
  }
  Diagnostics diagnostics;
  return analyse_run(run_of(std::move(launch), table, StageTable(), diagnostics), table);
}

}  // namespace rlinsight::log_view
