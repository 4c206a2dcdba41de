#include <gmock/gmock.h>

#include "simulated_job.h"
#include "support/sanitized.h"

namespace rlinsight::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

unsigned seed_count() { return rounds(200, 4); }

// A job of random size; every other one has up to 4% noise.
SimulatedJob random_job(std::mt19937& random, unsigned seed) {
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
  };
  return {.seed = seed,
          .ranks = between(3, 32),
          .replicas = between(3, 8),
          .steps = between(1, 4),
          .noise = seed % 2 * between(1, 4) / 100.0};
}

double random_share(std::mt19937& random, double low, double high) {
  return low + (high - low) * static_cast<double>(random() % 1000) / 1000;
}

// Noise moves both the culprit and the median.
void expect_cost(const Finding& finding, const SimulatedJob& job, Nanos usual, double excess) {
  const double total = static_cast<double>(usual) * job.steps;
  EXPECT_NEAR(static_cast<double>(finding.cost.value_or(0)), excess * total,
              job.noise * (2 + excess) * total + 100)
      << "seed " << job.seed;
}

}  // namespace

TEST(Diagnosis, AHealthyRunRaisesNoAlarm) {
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    std::mt19937 random(seed);
    const TimelineResult result = diagnosed(random_job(random, seed).captures());
    ASSERT_THAT(verdicts(result), IsEmpty()) << "seed " << seed;
    ASSERT_EQ(result.diagnosis.answers.size(), 9U);
  }
}

TEST(Diagnosis, WideNoiseAmongManyRanksIsAnImbalance) {
  for (unsigned seed = 0; seed < rounds(20, 1); ++seed) {
    ASSERT_THAT(
        verdicts(diagnosed(SimulatedJob{.seed = seed, .ranks = 64, .replicas = 0, .noise = 0.15}.captures())),
        ElementsAre("imbalance actor_update -1"));
  }
}

TEST(Diagnosis, FindsAPlantedStragglerAndItsCost) {
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    std::mt19937 random(seed);
    SimulatedJob job = random_job(random, seed);
    const int culprit = static_cast<int>(random() % static_cast<unsigned>(job.ranks));
    const double excess = random_share(random, 0.11 + 5 * job.noise, 1.5);
    job.device_factor = [&](int rank, int) { return rank == culprit ? 1 + excess : 1; };
    const TimelineResult result = diagnosed(job.captures());
    ASSERT_THAT(verdicts(result), ElementsAre(fmt::format("straggler actor_update {}", culprit)))
        << "seed " << seed;
    expect_cost(result.diagnosis.findings[0], job, SimulatedJob::kWork, excess);
  }
}

TEST(Diagnosis, FindsAPlantedTailAndItsCost) {
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    std::mt19937 random(seed);
    SimulatedJob job = random_job(random, seed);
    const int culprit = static_cast<int>(random() % static_cast<unsigned>(job.replicas));
    const double excess = random_share(random, 0.26 + 3 * job.noise, 3);
    job.replica_factor = [&](int replica, int) { return replica == culprit ? 1 + excess : 1; };
    const TimelineResult result = diagnosed(job.captures());
    ASSERT_THAT(verdicts(result), ElementsAre(fmt::format("long_tail rollout_generate {}", culprit)))
        << "seed " << seed;
    expect_cost(result.diagnosis.findings[0], job, SimulatedJob::kRollout, excess);
  }
}

TEST(Diagnosis, AClockOffsetIsNamedAndCausesNoOtherFinding) {
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    std::mt19937 random(seed);
    SimulatedJob job = random_job(random, seed);
    const int first = job.ranks / 2 + 1;
    const Nanos offset = std::llround(std::pow(10, random_share(random, 6.5, 11))) * (seed % 4 < 2 ? 1 : -1);
    job.clock_offset = [&](int rank) { return rank >= first ? offset : 0; };
    const TimelineResult result = diagnosed(job.captures());
    ASSERT_THAT(verdicts(result), ElementsAre(fmt::format("clock_skew - {}", first))) << "offset " << offset;
    EXPECT_THAT(result.diagnosis.findings[0].message,
                HasSubstr(human_duration(std::abs(offset)) + (offset > 0 ? " ahead" : " behind")));
  }
}

TEST(Diagnosis, WithoutStepLabelsAnOffsetHidesNoStraggler) {
  for (const Nanos offset : {-20 * kSecond, 1500 * kMillisecond, 6 * kSecond}) {
    std::vector<PlantedCapture> captures =
        SimulatedJob{.device_factor = [](int rank, int) { return rank == 7 ? 1.5 : 1; },
                     .clock_offset = [&](int rank) { return rank >= 6 ? offset : 0; }}
            .captures();
    for (PlantedCapture& capture : captures) capture.trace().origin.step = std::nullopt;
    const TimelineResult result = diagnosed(captures);
    ASSERT_THAT(verdicts(result), ElementsAre("straggler actor_update 7", "clock_skew - 6")) << offset;
    EXPECT_EQ(result.diagnosis.findings[0].cost, 3 * kSecond);
  }
}

TEST(Diagnosis, TheRolloutHostsClockMakesNeitherTailNorGap) {
  for (const int shifted_from : {0, 3}) {
    std::vector<PlantedCapture> captures = SimulatedJob{}.captures();
    for (PlantedCapture& capture : captures) {
      Trace& trace = capture.trace();
      if (trace.origin.replica) trace.origin.step = std::nullopt;
      if (trace.origin.replica >= shifted_from) trace.base = -3 * kSecond;
    }
    EXPECT_THAT(verdicts(diagnosed(captures)), IsEmpty()) << shifted_from;
  }
}

TEST(Diagnosis, StepToStepNoiseRarelyMakesACulprit) {
  unsigned alarms = 0;
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    std::mt19937 random(seed);
    const auto bell = [&](int, int) {
      return 0.85 + random_share(random, 0, 0.1) + random_share(random, 0, 0.1) +
             random_share(random, 0, 0.1);
    };
    const SimulatedJob job{
        .ranks = 2 + static_cast<int>(seed % 7), .steps = 8, .device_factor = bell, .replica_factor = bell};
    alarms += diagnosed(job.captures()).diagnosis.findings.empty() ? 0 : 1;
  }
  EXPECT_LE(alarms, seed_count() / 20);
}

TEST(Diagnosis, WorkerGroupsThatShareRankNumbersAreComparedApart) {
  std::vector<PlantedCapture> captures;
  for (int rank = 0; rank < 4; ++rank) {
    captures.push_back(PlantedCapture({.rank = rank, .group = "actor"})
                           .range("train_batch", 0, 9 * kSecond)
                           .op(WorkKind::Compute, 0, 9 * kSecond));
    const Nanos work = (rank == 1 ? 2 : 1) * kSecond;
    captures.push_back(PlantedCapture({.rank = rank, .group = "critic"})
                           .range("train_batch", 0, 2 * kSecond)
                           .op(WorkKind::Compute, 0, work)
                           .op(WorkKind::Comm, work, 2 * kSecond));
  }
  EXPECT_THAT(verdicts(diagnosed(captures)), ElementsAre("straggler train_batch 1"));
}

TEST(Diagnosis, ASlowHostIsAStragglerToo) {
  const TimelineResult result = diagnosed(
      SimulatedJob{.host_delay = [](int rank) { return rank == 5 ? 200 * kMillisecond : 0; }}.captures());
  ASSERT_THAT(verdicts(result), ElementsAre("straggler actor_update 5"));
  EXPECT_EQ(result.diagnosis.findings[0].cost, 3 * 4 * 200 * kMillisecond);
  EXPECT_THAT(result.diagnosis.findings[0].message, HasSubstr("idles"));
}

TEST(Diagnosis, ACulpritThatChangesIsAnImbalance) {
  const TimelineResult result = diagnosed(SimulatedJob{.device_factor = [](int rank, int step) {
                                            return rank == (step == 2 ? 1 : 6) ? 1.5 : 1;
                                          }}.captures());
  ASSERT_THAT(verdicts(result), ElementsAre("imbalance actor_update -1"));
  // In each of three steps, one of eight ranks works a second longer.
  EXPECT_EQ(result.diagnosis.findings[0].cost, 3 * (kSecond - kSecond / 8));
  EXPECT_THAT(result.diagnosis.findings[0].message, HasSubstr("2 different ranks in 3 steps"));
}

TEST(Diagnosis, ARankThatIsSlowInOneStepIsNamedWithIt) {
  const SimulatedJob job{.steps = 6, .noise = 0.02, .device_factor = [](int rank, int step) {
                           return rank == 4 && step == 2 ? 3.0 : 1;
                         }};
  const TimelineResult result = diagnosed(job.captures());
  ASSERT_THAT(verdicts(result), ElementsAre("straggler actor_update 4"));
  EXPECT_THAT(result.diagnosis.findings[0].message, HasSubstr("in 1 of 6 steps (2)"));
}

TEST(Diagnosis, ARankThatWaitsForASlowerOneIsNotBlamed) {
  const SimulatedJob job{
      .device_factor = [](int rank, int) { return 1 + (rank == 1 ? 0.2 : 0) + (rank == 2 ? 0.9 : 0); }};
  EXPECT_THAT(verdicts(diagnosed(job.captures())), ElementsAre("straggler actor_update 2"));
}

TEST(Diagnosis, ComparesWithinAPipelineStage) {
  SimulatedJob job{.device_factor = [](int rank, int) { return rank >= 6 ? 1.2 : 1; }};
  EXPECT_EQ(verdicts(diagnosed(job.captures())).size(), 2U);
  job.pipeline_stage = [](int rank) { return rank / 2; };
  const TimelineResult result = diagnosed(job.captures());
  ASSERT_THAT(verdicts(result), ElementsAre("pipeline_imbalance actor_update -1"));
  EXPECT_THAT(result.diagnosis.findings[0].ranks, ElementsAre(6, 7));
  EXPECT_EQ(result.diagnosis.findings[0].cost, 3 * 400 * kMillisecond);
}

TEST(Diagnosis, ATailShowsInDeviceWorkWhenAllProfilersStopTogether) {
  std::vector<PlantedCapture> captures;
  captures.reserve(3);
  for (int replica = 0; replica < 3; ++replica) {
    captures.push_back(PlantedCapture({.rank = 0, .replica = replica})
                           .range("rollout_generate", 0, 9 * kSecond)
                           .op(WorkKind::Compute, 0, (replica == 1 ? 9 : 3) * kSecond));
  }
  const TimelineResult result = diagnosed(captures);
  ASSERT_THAT(verdicts(result), ElementsAre("long_tail rollout_generate 1"));
  EXPECT_EQ(result.diagnosis.findings[0].cost, 6 * kSecond);
  EXPECT_EQ(result.diagnosis.rollouts.at(0).waiting, 12 * kSecond);
}

TEST(Diagnosis, GapsCommunicationAndIdleDevicesCostTheirTime) {
  const TimelineResult gaps = diagnosed(SimulatedJob{.gap = 3 * kSecond, .collective = 0}.captures());
  ASSERT_THAT(verdicts(gaps), ElementsAre("idle_gap - -1"));
  EXPECT_EQ(gaps.diagnosis.findings[0].cost, 9 * kSecond);
  EXPECT_DOUBLE_EQ(gaps.diagnosis.pools.at(0).waiting_pct, 80);
  EXPECT_DOUBLE_EQ(gaps.diagnosis.pools.at(1).waiting_pct, 50);

  const TimelineResult both = diagnosed(SimulatedJob{
      .collective = 600 * kMillisecond, .host_delay = [](int) {
        return 700 * kMillisecond;
      }}.captures());
  ASSERT_THAT(verdicts(both), ElementsAre("low_utilization actor_update -1", "exposed_comm actor_update -1"));
  EXPECT_EQ(both.diagnosis.findings[0].cost, 12 * 700 * kMillisecond);
  EXPECT_EQ(both.diagnosis.findings[1].cost, 12 * 600 * kMillisecond);
  EXPECT_EQ(both.diagnosis.stages.at(1).bound, Bound::Idle);
  EXPECT_EQ(both.diagnosis.stages.at(1).kernels.at(0).calls, 8U * 12);
}

TEST(Diagnosis, RolloutBesideTrainingCountsOnlyWhileTheStepWaitsForIt) {
  const Timeline timeline =
      timeline_of({PlantedCapture({.rank = 0, .replica = 0, .step = 1}).range("rollout_generate", 0, 60),
                   PlantedCapture({.rank = 0, .step = 1})
                       .range("compute_log_prob", 40, 70)
                       .range("update_actor", 90, 100),
                   PlantedCapture({.rank = 0, .replica = 0, .step = 2}).range("rollout_generate", 75, 200)});
  const Step& step = timeline.steps.at(0);
  EXPECT_THAT((std::vector{step.stages.at(0).attributed, step.stages.at(1).attributed,
                           step.stages.at(2).attributed, step.other_steps, step.unattributed}),
              ElementsAre(40, 30, 10, 15, 5));
  EXPECT_EQ(step.stages[1].wall, 30);
}

namespace {

// Two ranks run one stage of step 1, for 2 s and 3 s, each from the given second of its clock.
std::vector<PlantedCapture> two_ranks_from(Nanos first, Nanos second) {
  return {PlantedCapture({.rank = 0, .step = 1}, "actor_update")
              .op(WorkKind::Compute, first * kSecond, (first + 2) * kSecond),
          PlantedCapture({.rank = 1, .step = 1}, "actor_update")
              .op(WorkKind::Compute, second * kSecond, (second + 3) * kSecond)};
}

std::string answer_about(const TimelineResult& result, std::string_view topic) {
  const auto answer = std::ranges::find(result.diagnosis.answers, topic, &Answer::topic);
  return answer == result.diagnosis.answers.end() ? "" : answer->message;
}

}  // namespace

TEST(Diagnosis, ACaptureWithoutAWallClockStretchesNoStep) {
  std::vector<PlantedCapture> captures = two_ranks_from(1'767'225'600, 5);
  captures[1].trace().clock = Clock::Unanchored;
  const TimelineResult result = diagnosed(captures);
  EXPECT_EQ(result.timeline.run_time().length(), 2 * kSecond);
  EXPECT_EQ(result.timeline.stages.at(0).max, 3 * kSecond);
  EXPECT_EQ(result.timeline.steps.at(0).stages.at(0).wall, (2 + 3) * kSecond);
  EXPECT_THAT(answer_about(result, "steps"),
              HasSubstr("step takes 2.00 s, all of it in actor_update. Captures without"));
  EXPECT_EQ(answer_about(result, "pools"), "");
  EXPECT_THAT(result.diagnosis.gaps, IsEmpty());
}

TEST(Diagnosis, CapturesThatLieDaysApartMakeNoStep) {
  constexpr Nanos kTenDays = 864'000;
  const TimelineResult result = diagnosed(two_ranks_from(0, kTenDays));
  EXPECT_EQ(answer_about(result, "pools"), "");
  EXPECT_THAT(answer_about(result, "steps"),
              HasSubstr("Unknown: the captures of step 1 lie 10.0 days apart"));
}

TEST(Diagnosis, AnswersAdmitTheStagesAndRanksThatTheyDoNotName) {
  std::vector<PlantedCapture> captures;
  captures.reserve(6);
  for (Nanos i = 0; i < 6; ++i) {
    captures.push_back(PlantedCapture({.step = 1}, fmt::format("stage_{}", i))
                           .op(WorkKind::Compute, 10 * i * kSecond, (9 * i + 9) * kSecond));
  }
  const TimelineResult result = diagnosed(captures);
  EXPECT_THAT(answer_about(result, "bound"),
              HasSubstr("stage_3 by compute (100%), and the table of stages has 2 more"));
  EXPECT_THAT(answer_about(result, "trust"),
              HasSubstr("For the profiled processes: no capture names its rank"));
}

TEST(Culprits, AreAWholeReplicaForATailAndAWholeHostForAClock) {
  const auto labels_of_culprits = [](const TimelineResult& result) {
    std::vector<std::string> labels;
    for (const std::uint32_t worker : result.diagnosis.findings.at(0).culprits)
      labels.push_back(result.timeline.workers[worker].label);
    return labels;
  };
  std::vector<PlantedCapture> rollout;
  for (int worker = 0; worker < 8; ++worker) {
    const int replica = worker / 2;
    rollout.push_back(PlantedCapture({.rank = worker % 2, .replica = replica, .step = 1}, "rollout_generate")
                          .op(WorkKind::Compute, kSecond, (replica == 2 ? 9 : 3) * kSecond));
  }
  EXPECT_THAT(labels_of_culprits(diagnosed(rollout)), ElementsAre("replica 2 rank 0", "replica 2 rank 1"));

  const SimulatedJob skewed{.clock_offset = [](int rank) { return rank >= 6 ? kSecond : 0; }};
  EXPECT_THAT(labels_of_culprits(diagnosed(skewed.captures())), ElementsAre("rank 6", "rank 7"));
}

}  // namespace rlinsight::testing
