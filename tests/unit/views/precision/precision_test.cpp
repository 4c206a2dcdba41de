#include <gmock/gmock.h>

#include "views/precision/checks.h"

namespace rlinsight::precision {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kInf = INFINITY;
constexpr double kNan = NAN;

class PrecisionChecks : public ::testing::Test {
 protected:
  // A tensor is given by its Norm, which is also its Max.
  RecordedOp op(const std::string& key, const std::vector<double>& inputs, double output) {
    RecordedOp made{key};
    for (const double norm : inputs)
      made.values.push_back(tensor("input." + std::to_string(made.values.size()), norm));
    made.values.push_back(tensor("output.0", output));
    made.values.back().is_output = true;
    return made;
  }

  RecordedOp with_scalar(RecordedOp made, const std::string& type, const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    made.values.push_back({{.max = number, .min = number, .has_range = type == "float" || type == "int"},
                           names.intern("kwargs.x"),
                           names.intern(type),
                           names.intern(text)});
    return made;
  }

  DumpResult check(std::vector<RecordedOp> run) {
    return examine_dump({std::move(run)}, std::nullopt, names, {100});
  }
  DumpResult compare(std::vector<RecordedOp> run, std::vector<RecordedOp> baseline,
                     DetailBudget budget = {100}) {
    return examine_dump({std::move(run)}, OpDump{std::move(baseline)}, names, budget);
  }
  std::string_view rule_between(const RecordedOp& run, const RecordedOp& baseline) {
    const auto found = compare({run}, {baseline}).first_divergence;
    return found ? rule_name(found->rule) : "none";
  }
  std::string_view origin_in(std::vector<RecordedOp> run) {
    const auto found = check(std::move(run)).first_non_finite;
    return found ? origin_name(found->origin) : "none";
  }

  NamePool names;

 private:
  OpValue tensor(const std::string& name, double norm) {
    return {.statistics = {norm, 0, 0, norm, true, true, true},
            .name = names.intern(name),
            .type = names.intern("float16"),
            .form = names.intern("[8]"),
            .is_tensor = true};
  }
};

TEST_F(PrecisionChecks, SaysWhereANonFiniteValueComesFrom) {
  EXPECT_EQ(origin_in({op("Torch.exp.0.forward", {90}, kInf)}), "made");
  EXPECT_EQ(origin_in({op("Torch.add.0.forward", {1, kNan}, kNan)}), "inherited");
  EXPECT_EQ(origin_in({with_scalar(op("Tensor.masked_fill.0.forward", {1}, kInf), "float", "inf")}),
            "requested");
  EXPECT_EQ(origin_in({op("Distributed.all_gather_into_tensor.0.forward", {kNan, 1}, kNan)}), "received");
  EXPECT_EQ(origin_in({op("Distributed._reduce_scatter_base.0.forward", {1, kNan}, kNan)}), "inherited");
}

TEST_F(PrecisionChecks, AnOverflowOfNormAloneIsNoOverflowAndNoDivergence) {
  RecordedOp large = op("Torch.mm.0.forward", {1}, 6000);
  large.values.back().statistics.norm = kInf;
  EXPECT_EQ(origin_in({large}), "none");
  EXPECT_EQ(rule_between(large, op("Torch.mm.0.forward", {1}, 6001)), "none");
  EXPECT_EQ(rule_between(large, op("Torch.mm.0.forward", {1}, 60)), "norm_jump");
}

TEST_F(PrecisionChecks, FreshMemoryCountsOnlyOnceItIsComputedWith) {
  const auto ops = [&](double garbage) {
    return std::vector{op("Torch.empty.0.forward", {}, garbage),
                       op("Tensor.view.0.forward", {garbage}, garbage),
                       op("Tensor.copy_.0.forward", {garbage, 2}, 2),
                       op("Distributed._all_gather_base.0.forward", {garbage, 2}, 4)};
  };
  EXPECT_EQ(origin_in(ops(kNan)), "none");
  EXPECT_EQ(compare(ops(kNan), ops(7)).counts.divergent, 0);
  EXPECT_EQ(compare(ops(1e30), ops(7)).counts.divergent, 0);
  auto misused = ops(kNan);
  misused.push_back(op("Torch.add.0.forward", {kNan}, kNan));
  misused.push_back(op("Tensor.view.1.forward", {kNan}, kNan));
  EXPECT_EQ(check(misused).first_non_finite->op, "Torch.add.0.forward");
  EXPECT_EQ(check(misused).counts.non_finite, 2);
}

TEST_F(PrecisionChecks, AppliesTheLimitsOnNorm) {
  const auto rule = [&](double input, double output) {
    return rule_between(op("Torch.mm.0.forward", {input}, output), op("Torch.mm.0.forward", {100}, 100));
  };
  EXPECT_EQ(rule(109, 151), "norm_jump");
  EXPECT_EQ(rule(109, 149), "none");
  EXPECT_EQ(rule(111, 151), "drift");
  EXPECT_EQ(rule(101, 111), "norm_growth");
  EXPECT_EQ(rule(102, 111), "none");
  EXPECT_EQ(rule(100.000001, 100.01), "none");
  EXPECT_EQ(rule(100, kNan), "non_finite");
  EXPECT_EQ(rule_between(op("Torch.mm.0.forward", {1}, kNan), op("Torch.mm.0.forward", {1}, kNan)), "none");
  EXPECT_EQ(rule_between(op("Torch.mm.0.forward", {1}, 1e-9), op("Torch.mm.0.forward", {1}, 0)), "none");
  EXPECT_EQ(rule_between(op("Tensor.to.0.forward", {1}, 9), op("Tensor.to.0.forward", {1}, 1)), "none");
}

TEST_F(PrecisionChecks, ComparesTypesShapesAndScalars) {
  RecordedOp plain = op("Torch.mm.0.forward", {1}, 1);
  plain.values[0].checksum = names.intern("0a1b2c3d");
  plain.values[0].requires_grad = true;
  const auto rule = [&](auto change) {
    RecordedOp changed = plain;
    change(changed.values[0]);
    return rule_between(changed, plain);
  };
  EXPECT_EQ(rule([&](OpValue& value) { value.form = names.intern("[2,4]"); }), "shape");
  EXPECT_EQ(rule([&](OpValue& value) { value.type = names.intern("bfloat16"); }), "dtype");
  EXPECT_EQ(rule([&](OpValue& value) { value.checksum = names.intern("ffffffff"); }), "checksum");
  EXPECT_EQ(rule([&](OpValue& value) { value.requires_grad = false; }), "requires_grad");
  const auto scalars = [&](const std::string& type, const std::string& left, const std::string& right) {
    return rule_between(with_scalar(plain, type, left), with_scalar(plain, type, right));
  };
  EXPECT_EQ(scalars("float", "1e-05", "1e-06"), "scalar");
  EXPECT_EQ(scalars("int", "100000", "100001"), "scalar");
  EXPECT_EQ(scalars("float", "0.0844949", "0.0844951"), "none");
  EXPECT_EQ(scalars("torch.device", "npu:0", "cuda:0"), "none");
}

TEST_F(PrecisionChecks, AnExtraCallDoesNotShiftTheLaterOnes) {
  const std::vector longer{op("T.mul.0.forward", {1}, 2), op("T.mul.1.forward", {500}, 9),
                           op("T.mul.2.forward", {30}, 60), op("T.mul.2.backward", {4}, 8),
                           op("T.mul.0.backward", {8}, 16)};
  const std::vector shorter{op("T.mul.0.forward", {1}, 2), op("T.mul.1.forward", {30}, 60),
                            op("T.mul.1.backward", {4}, 8), op("T.mul.0.backward", {8}, 16)};
  EXPECT_THAT(compare(longer, shorter).run_only, ElementsAre("T.mul.1.forward"));
  EXPECT_THAT(compare(shorter, longer).baseline_only, ElementsAre("T.mul.1.forward"));
  EXPECT_EQ(compare(longer, shorter).counts.compared, 4);
  EXPECT_EQ(compare(longer, shorter).counts.max_error, 0);
}

TEST_F(PrecisionChecks, AWrongResultIsNotExplainedAwayAsAnExtraCall) {
  const DumpResult result = compare({op("T.mul.0.forward", {1}, 9), op("T.mul.1.forward", {1}, 1)},
                                    {op("T.mul.0.forward", {1}, 1)});
  ASSERT_TRUE(result.first_divergence);
  EXPECT_EQ(result.first_divergence->op, "T.mul.0.forward");
}

class PrecisionAlignment : public PrecisionChecks {
 protected:
  // Calls that double their input.
  std::vector<RecordedOp> calls(const std::vector<double>& inputs) {
    std::vector<RecordedOp> ops;
    ops.reserve(inputs.size());
    for (const double input : inputs)
      ops.push_back(op("T.mul." + std::to_string(ops.size()) + ".forward", {input}, 2 * input));
    return ops;
  }
  DumpResult compare_cut(std::vector<RecordedOp> run, std::vector<RecordedOp> baseline) {
    return examine_dump({.ops = std::move(run), .incomplete = true}, OpDump{std::move(baseline)}, names,
                        {100});
  }
};

TEST_F(PrecisionAlignment, ACutDumpIsAlignedAndKeepsItsDivergence) {
  const auto baseline = calls({1, 90, 2, 80, 3, 70, 4, 60, 5});
  const DumpResult result = compare_cut(calls({900, 1, 90, 2, 80, 3, 70}), baseline);
  EXPECT_THAT(result.run_only, ElementsAre("T.mul.0.forward"));
  EXPECT_EQ(result.counts.divergent, 0);
  auto reshaped = calls({1, 90, 2});
  reshaped[2].values[0].form = names.intern("[3]");
  EXPECT_EQ(compare_cut(reshaped, baseline).counts.errors, 1);
}

TEST_F(PrecisionAlignment, EqualCountsAreAlignedWithoutHidingADivergence) {
  const auto baseline = calls({1, 90, 2, 80, 3, 70, 500});
  const DumpResult surplus = compare(calls({900, 1, 90, 2, 80, 3, 70}), baseline);
  EXPECT_THAT(surplus.run_only, ElementsAre("T.mul.0.forward"));
  EXPECT_THAT(surplus.baseline_only, ElementsAre("T.mul.6.forward"));
  EXPECT_EQ(surplus.counts.divergent, 0);
  auto moved = calls({500, 1, 90, 2, 80, 3, 70});
  EXPECT_EQ(compare(moved, baseline).counts.divergent, 0);
  moved[0] = op("T.mul.0.forward", {500}, 7);
  EXPECT_EQ(compare(moved, baseline).counts.errors, 1);
  auto reshaped = calls({900, 1, 1, 1});
  reshaped[0].values[0].form = names.intern("[3]");
  EXPECT_EQ(compare(reshaped, calls({1, 1, 1, 1})).counts.errors, 1);
}

TEST_F(PrecisionAlignment, ModulesAreRenumbered) {
  const DumpResult result =
      compare({op("Module.l.L.forward.0", {9}, 9), op("Module.l.L.forward.1", {2}, 2),
               op("Module.l.L.backward.1", {5}, 5)},
              {op("Module.l.L.forward.0", {2}, 2), op("Module.l.L.backward.0", {5}, 5)});
  EXPECT_THAT(result.run_only, ElementsAre("Module.l.L.forward.0"));
  EXPECT_EQ(result.counts.max_error, 0);
}

TEST_F(PrecisionChecks, ALostOutputAndNanForInfinityDiverge) {
  const RecordedOp whole = op("T.mm.0.backward", {1}, 1);
  RecordedOp lost = whole;
  lost.values.pop_back();
  EXPECT_THAT(compare({lost}, {whole}).first_divergence.value().reason, HasSubstr("output.0 is missing"));
  EXPECT_EQ(rule_between(whole, lost), "dtype");
  EXPECT_EQ(rule_between(op("T.f.0.forward", {1}, kNan), op("T.f.0.forward", {1}, -kInf)), "non_finite");
  EXPECT_EQ(rule_between(op("T.f.0.forward", {1}, -kInf), op("T.f.0.forward", {1}, -kInf)), "none");
}

TEST_F(PrecisionChecks, FreshMemoryPassesThroughCastsModulesAndPendingCollectives) {
  const RecordedOp empty = op("Torch.empty.0.forward", {}, kNan);
  const RecordedOp module = op("Module.m.Buffer.forward.0", {1}, kNan);
  RecordedOp gather =
      with_scalar(op("Distributed.all_gather_into_tensor.0.forward", {kNan, 1}, kNan), "bool", "1");
  EXPECT_EQ(origin_in({empty, op("Tensor.float.0.forward", {kNan}, kNan)}), "none");
  EXPECT_EQ(origin_in({empty, module}), "none");
  EXPECT_EQ(origin_in({empty, op("Tensor.copy_.0.forward", {kNan, 1}, 1), module}), "made");
  EXPECT_EQ(origin_in({empty, gather}), "none");
  gather.values.pop_back();
  EXPECT_EQ(origin_in({empty, gather}), "received");
  EXPECT_EQ(origin_in({with_scalar(op("Torch.fill.0.forward", {1}, kNan), "float", "nan")}), "requested");
}

TEST_F(PrecisionChecks, ASignFlipDivergesAlthoughTheNormIsKept) {
  RecordedOp flipped = op("T.f.0.forward", {1}, 4);
  flipped.values.back().statistics.max = 0;
  flipped.values.back().statistics.min = -4;
  EXPECT_EQ(compare({flipped}, {op("T.f.0.forward", {1}, 4)}).counts.max_error, 1);
  EXPECT_EQ(rule_between(flipped, op("T.f.0.forward", {1}, 4)), "sign");
  EXPECT_EQ(rule_between(flipped, op("T.f.0.forward", {1}, 4.01)), "none") << "a Mean of 0 shows no sign";
  flipped.values.front().statistics = {4000, 0, 0, 4000, true, true, true};
  EXPECT_EQ(rule_between(flipped, op("T.f.0.forward", {4000}, 4)), "none")
      << "cancellation leaves either sign";
}

TEST_F(PrecisionChecks, AnOpIsNotBlamedForAnOverflowThatItsInputsCannotGive) {
  const auto times_five = [&](double input) {
    return with_scalar(op("Tensor.__mul__.0.forward", {input}, kInf), "float", "5.0");
  };
  const RecordedOp inherited = op("Tensor.div_.0.forward", {kInf}, kInf);
  EXPECT_FALSE(check({inherited, times_five(0), op("Torch.clamp.0.forward", {0}, 0)}).first_made);
  EXPECT_EQ(origin_in({times_five(0)}), "doubtful");
  EXPECT_EQ(origin_in({op("Torch.add.0.forward", {1, 2}, kNan)}), "doubtful");
  EXPECT_EQ(origin_in({times_five(20'000)}), "made") << "float16 ends at 65,504";
  EXPECT_EQ(origin_in({op("Torch.div.0.forward", {1, 2}, kInf)}), "made") << "the divisor's Min is 0";
  EXPECT_THAT(check({times_five(0), inherited}).first_made.value().reason, HasSubstr("suspect the kernel"));
}

TEST_F(PrecisionChecks, InputsWithEqualNormsAreNotSaidToAgreeIfTheirRangesDiffer) {
  RecordedOp other = op("T.f.0.forward", {10}, 50);
  other.values.front().statistics.max = 6;
  EXPECT_THAT(compare({other}, {op("T.f.0.forward", {10}, 5)}).first_divergence.value().reason,
              HasSubstr("Mean of input.0 is off by 40%"));
}

TEST_F(PrecisionChecks, AMaskNeitherExplainsNorHidesNan) {
  const auto mask = [&](double output) {
    return with_scalar(op("Tensor.masked_fill.0.forward", {1}, output), "float", "-inf");
  };
  EXPECT_EQ(origin_in({mask(kNan)}), "made");
  Precision run;
  run.dumps = {check({mask(-kInf)}), check({mask(-kInf), op("F.softmax.0.forward", {-kInf}, kNan)})};
  EXPECT_THAT(summarise_run(run).at(0).message, HasSubstr("F.softmax.0.forward"));
}

TEST_F(PrecisionChecks, TheRankThatMadeItComesBeforeOneThatInheritedIt) {
  Precision run;
  run.dumps = {check({op("T.add.0.forward", {kNan}, kNan)}),
               check({op("T.mm.0.forward", {1}, 1), op("T.div.0.forward", {1}, kNan)})};
  summarise_run(run);
  EXPECT_EQ(run.non_finite_dump, 1);
}

TEST_F(PrecisionChecks, LongListsArePairedByNameWhenShifted) {
  const RecordedOp whole = op("T._foreach_add.0.forward", std::vector<double>(50'000, 1), 1);
  RecordedOp shifted = whole;
  shifted.values.erase(shifted.values.begin());
  shifted.values[40'000].form = names.intern("[3]");
  EXPECT_THAT(compare({shifted}, {whole}).first_divergence.value().reason,
              HasSubstr("input.40001 has shape"));
}

TEST_F(PrecisionChecks, FoldingKeepsTheFirstDivergenceAndEveryPeak) {
  std::vector<RecordedOp> baseline;
  baseline.reserve(1000);
  for (int call = 0; call < 1000; ++call)
    baseline.push_back(op("T.f." + std::to_string(call) + ".forward", {1}, 1));
  std::vector<RecordedOp> run = baseline;
  run[333] = op("T.f.333.forward", {1}, 1.0625);
  run[777] = op("T.f.777.forward", {1}, 3);
  const PageDetail detail = compare(run, baseline, {20, 10}).detail;
  EXPECT_LE(detail.rows.size(), 20);
  for (const std::size_t index : {333, 776, 777, 778})
    EXPECT_EQ(std::ranges::count(detail.rows, index, &ShownOp::index), 1);
  ASSERT_EQ(detail.bins.size(), 10);
  EXPECT_EQ(detail.bins[3].error->high, 0.0625);
  EXPECT_EQ(detail.bins[7].status, Status::Error);
}

TEST(PrecisionOfARun, BlamesTheRankThatMadeItAndNotThoseThatReceivedIt) {
  Precision run;
  const auto add = [&](int step, int rank, std::size_t index, Origin origin) {
    run.dumps.push_back(
        {.id = {"", step, 0, "actor_update", rank}, .first_non_finite = NonFiniteOp{"op", index, origin}});
  };
  add(2, 0, 3, Origin::Received);
  add(2, 1, 90, Origin::Made);
  add(2, 2, 40, Origin::Made);
  add(3, 0, 0, Origin::Inherited);
  const std::vector<Finding> findings = summarise_run(run);
  EXPECT_EQ(run.non_finite_dump, 2);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings[0].message, HasSubstr("3 more dumps"));
}

TEST(PrecisionOfARun, OrdersStagesAsTheyRunAndPairsDumpsByPlace) {
  EXPECT_TRUE(ran_before({"", 1, 0, "ref_compute_log_prob", 7}, {"", 1, 0, "actor_update", 0}));
  const auto dump = [](int step, int rank) { return DumpId{"", step, 0, "actor_update", rank}; };
  Diagnostics notes;
  EXPECT_THAT(pair_dumps({dump(2, 0), dump(2, 1)}, {dump(1, 1), dump(2, 1)}, notes),
              ElementsAre(std::nullopt, 1));
  EXPECT_TRUE(notes.empty());
  EXPECT_THAT(pair_dumps({dump(8, 0), dump(9, 0)}, {dump(1, 0), dump(2, 0)}, notes), ElementsAre(0, 1));
  EXPECT_EQ(notes.at(0).code, "paired_by_order");
}

}  // namespace
}  // namespace rlinsight::precision
