// The pattern `llm`, through the program, and the pipeline's schedule alone.

#include <cmath>
#include <filesystem>
#include <set>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/pipeline_schedule.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A link carries 100 B per nanosecond, and a GPU does one operation per nanosecond. Computing
/// therefore takes seconds, while messages take only microseconds.
const std::string kSmallModel = R"(
  fabric = { topology = "single_switch", hosts = 32 }
  link = { rate = "800Gbps", delay = "500ns", overhead = "1B" }
  switch.preset = "ideal"
  hca.congestion = "none"
  [traffic.m]
  pattern = "llm"
  layers = 8
  width = 128
  heads = 8
  sequence = 64
  gpu = { tflops = 0.002, efficiency = 0.5, memory_rate = "none" }
)";

// That model's figures, in the symbols of docs/tasks/training.md: layers, width, sequence length,
// bytes per value, and bytes of one activation.
constexpr double kL = 8;
constexpr double kH = 128;
constexpr double kS = 64;
constexpr double kW = 2;
constexpr double kA = kW * kS * kH;
constexpr double kLayerWeights = 12 * kH * kH;
/// Two cables, and the switch's wait for a whole packet of 4,096 B.
constexpr double kFlightNs = 1000 + 41;
constexpr double kScoresNs = 4 * kS * kS * kH;
constexpr double kLayerForwardNs = 2 * kS * kLayerWeights + kScoresNs;

const std::vector<std::string> kLlmLibraries{"none", "nccl"};

std::vector<std::string> llm_keys(const std::string& words) {
  std::vector<std::string> keys = split_words(words);
  for (std::string& key : keys)
    key = key.front() == '/' ? key.substr(1) : fmt::format("traffic.m.{}", key);
  return keys;
}

/// Runs the small model. Each key is in the job's table, unless it begins with a slash.
test::Run run_llm(const std::string& words) { return run(kSmallModel, llm_keys(words)); }

test::Outcome check_llm(const std::string& scenario, const std::string& words) {
  const Workspace space;
  space.write("s.toml", scenario);
  std::string command = "weft check s.toml";
  for (const std::string& key : llm_keys(words)) command += " --set '" + key + "'";
  return space.shell(command);
}

/// Checks the mean bytes that a rank sends in a step for one kind of parallelism, under each
/// library.
void expect_rank_sends(const std::string& kind, double bytes, int ranks, const std::string& words) {
  for (const std::string& library : kLlmLibraries) {
    const auto result = run_llm(fmt::format("library={} ranks={} {}", library, ranks, words));
    EXPECT_EQ(result["traffic.m.moved." + kind + "_bytes"], bytes * ranks)
        << library << ": " << words;
  }
}

std::map<int, double> bytes_from(const test::Run& result, int source) {
  std::map<int, double> by_destination;
  for (const auto& flow : result.flows) {
    if (std::stoi(flow.at("src")) == source)
      by_destination[std::stoi(flow.at("dst"))] += std::stod(flow.at("size_bytes"));
  }
  return by_destination;
}

/// The time at which the last stage ends, if a chunk's forward pass takes 1 and its backward pass
/// 2. Returns -1 if the stages deadlock, or if a pass is not run exactly once.
std::int64_t length_of(const PipelineSchedule& schedule) {
  std::map<std::tuple<bool, std::int64_t, std::int64_t>, std::int64_t> ends;
  std::vector<std::int64_t> next(schedule.stages);
  std::vector<std::int64_t> free_at(schedule.stages);
  const std::int64_t last = schedule.stages * schedule.chunks - 1;
  for (std::int64_t round = 0; round < schedule.turns() * schedule.stages; ++round) {
    for (Rank stage = 0; stage < schedule.stages; ++stage) {
      if (next[stage] == schedule.turns()) continue;
      const auto [is_backward, microbatch, chunk] = schedule.turn(stage, next[stage]);
      const std::int64_t place = chunk * schedule.stages + stage;
      const auto input = is_backward
                             ? ends.find({place < last, microbatch, std::min(place + 1, last)})
                             : ends.find({false, microbatch, place - 1});
      if (input == ends.end() && (is_backward || place > 0)) continue;
      free_at[stage] =
          std::max(free_at[stage], input == ends.end() ? 0 : input->second) + (is_backward ? 2 : 1);
      ends[{is_backward, microbatch, place}] = free_at[stage];
      ++next[stage];
    }
  }
  const bool took_all =
      static_cast<std::int64_t>(ends.size()) == schedule.turns() * schedule.stages;
  return took_all ? *std::max_element(free_at.begin(), free_at.end()) : -1;
}

}  // namespace

TEST(PipelineSchedule, TakesEachPassOnceInItsClosedFormTime) {
  for (const Rank stages : {1, 2, 3, 5, 8}) {
    for (const std::int64_t chunks : {1, 2, 3}) {
      for (std::int64_t microbatches = 1; microbatches <= 24; ++microbatches) {
        const PipelineSchedule schedule{stages, chunks, microbatches};
        if (!schedule.is_valid()) continue;
        EXPECT_EQ(length_of(schedule), 3 * (microbatches * chunks + stages - 1))
            << stages << " stages of " << chunks << ", " << microbatches << " microbatches";
      }
    }
  }
}

TEST(PipelineSchedule, AStageHoldsAMicrobatchForItselfAndEachLaterStage) {
  std::string order;
  const PipelineSchedule schedule{4, 1, 5};
  for (std::int64_t index = 0; index < schedule.turns(); ++index) {
    const auto turn = schedule.turn(1, index);
    order += fmt::format("{}{} ", turn.is_backward ? 'B' : 'F', turn.microbatch);
  }
  EXPECT_EQ(order, "F0 F1 F2 B0 F3 B1 F4 B2 B3 B4 ");
}

TEST(Llm, ShippedModelsHaveTheirPublishedParameters) {
  const std::map<std::string, double> billions{{"gpt3_175b", 174.6},     {"megatron_22b", 22},
                                               {"megatron_175b", 174.6}, {"megatron_530b", 529.6},
                                               {"megatron_1t", 1008},    {"llama3_8b", 8.03},
                                               {"llama3_70b", 70.6},     {"llama3_405b", 405},
                                               {"mixtral_8x7b", 46.7},   {"deepseek_v3", 671}};
  for (const auto& [model, published] : billions) {
    const std::vector<std::string> words =
        split_words(check_llm("traffic.m.pattern = 'llm'", "model=" + model).out);
    const auto unit = std::find(words.begin(), words.end(), "billion");
    ASSERT_NE(unit, words.end()) << model;
    EXPECT_NEAR(std::stod(unit[-1]) / published, 1, 0.003) << model;
  }
}

TEST(Llm, TensorParallelismMovesTheBytesOfItsFormula) {
  const double gather = kL * 3 * kA * 3 / 4;  // one in each layer, for three microbatches
  const std::string keys = "parallel.tensor=4 batch=3 ";
  expect_rank_sends("tensor", 4 * 2 * gather, 4, keys);
  expect_rank_sends("tensor", 4 * 2 * gather, 4, keys + "recompute=selective /server.gpus=4");
  expect_rank_sends("tensor", 6 * 2 * gather, 4, keys + "recompute=full");
  expect_rank_sends("tensor", (4 * 2 + 2) * gather, 4, keys + "parallel.sequence=true");
  expect_rank_sends("tensor", (4 + 2 / kL) * 2 * gather, 4, keys + "vocabulary=512");
  expect_rank_sends("tensor", 4 * 2 * 2 * gather, 4, keys + "element=4B");
}

TEST(Llm, PipelineParallelismMovesTheBytesOfItsFormula) {
  // Four stages of v chunks have 4 v - 1 boundaries. Eight microbatches of two sequences cross each
  // boundary twice.
  const std::string keys = "parallel.pipeline=4 batch=16 microbatch=2 ";
  const double boundary = 8 * 2 * 2 * kA / 4;
  expect_rank_sends("pipeline", 3 * boundary, 4, keys + "steps=2");
  expect_rank_sends("pipeline", 7 * boundary, 4, keys + "parallel.chunks=2");
  expect_rank_sends("pipeline", 3 * boundary, 8, keys + "parallel.tensor=2");
  expect_rank_sends("pipeline", 3 * boundary / 2, 8,
                    keys + "parallel.tensor=2 parallel.sequence=true");
  expect_rank_sends("pipeline", 3 * boundary / 2, 8, keys + "parallel.context=2");
}

TEST(Llm, DataParallelismMovesTheBytesOfItsFormula) {
  // Four replicas, each with three microbatches. Weights have 2 B, and gradients 4 B.
  const std::string keys = "parallel.tensor=2 parallel.pipeline=2 batch=12 gradient_element=4B ";
  const double sent = kL * kLayerWeights / (2 * 2) * 3 / 4;
  expect_rank_sends("data", 2 * 4 * sent, 16, keys);
  expect_rank_sends("data", 2 * 4 * sent, 16, keys + "parallel.context=2");
  expect_rank_sends("data", (4 + 2) * sent, 16, keys + "parallel.sharding=zero1");
  expect_rank_sends("data", 3 * (4 + 2 * 2) * sent, 16, keys + "parallel.sharding=fsdp");
  expect_rank_sends("data", 3 * (4 + 2) * sent, 16,
                    keys + "parallel.sharding=fsdp parallel.keep_weights=true");
  const double layers = kL * kLayerWeights;
  expect_rank_sends("data", kW * (layers + 2 * 512 * kH), 2, "vocabulary=512");
  expect_rank_sends("data", kW * (layers + 512 * kH), 2, "vocabulary=512 tied_embeddings=true");
}

TEST(Llm, ContextParallelismMovesTheBytesOfItsFormula) {
  const std::string keys = "parallel.context=4 parallel.tensor=2 kv_heads=2 batch=3 ";
  const double block = 2 * kW * kS * (kH / 4) / (4 * 2);
  expect_rank_sends("context", kL * 3 * (1 + 2) * 3 * block, 8, keys);
  expect_rank_sends("context", kL * 3 * (2 + 2) * 3 * block, 8, keys + "recompute=selective");
}

TEST(Llm, ExpertParallelismMovesTheBytesOfItsFormula) {
  const std::string keys = "experts=8 top_k=3 dense_layers=2 parallel.expert=4 batch=16 ";
  const double exchange = (kL - 2) * 2 * 3 * kA * 3 / 4;  // one in each layer, for two microbatches
  expect_rank_sends("expert", 4 * exchange, 8, keys);
  expect_rank_sends("expert", 6 * exchange, 8, keys + "recompute=full");
  expect_rank_sends("expert", 4 * exchange / 2, 16,
                    keys + "parallel.tensor=2 parallel.sequence=true");
  // All eight ranks have the dense weights, and two have each expert.
  const double dense = 2 * kLayerWeights + (kL - 2) * (4 * kH * kH + 8 * kH);
  const double experts = (kL - 2) * 2 * 8 * kH * kH;
  expect_rank_sends("data", 2 * kW * (dense * 7 / 8 + experts / 2), 8, keys);
}

TEST(Llm, APipelineWithNoCommunicationTakesItsClosedFormTime) {
  // A stage computes for 0.08 s per microbatch, and a message takes only about 1 us.
  const double stage_ns = 3 * kLayerForwardNs * kL / 4;
  for (const auto& [microbatches, chunks] : {std::pair(1, 1), {3, 1}, {9, 1}, {4, 2}, {12, 2}}) {
    const auto result = run_llm(fmt::format(
        "ranks=4 parallel.pipeline=4 batch={} parallel.chunks={} steps=2", microbatches, chunks));
    const double bubbles = 3.0 / chunks;
    EXPECT_NEAR(result["traffic.m.step_ns"] / stage_ns, microbatches + bubbles, 1e-3);
    EXPECT_NEAR(result["traffic.m.bubble_ns"] / stage_ns, bubbles, 1e-3);
    EXPECT_NEAR(result["traffic.m.compute_ns"] / stage_ns, microbatches, 1e-9);
    EXPECT_NEAR(result["traffic.m.mfu"], 0.5 * microbatches / (microbatches + bubbles), 1e-3);
    EXPECT_NEAR(result["traffic.m.tokens_per_second"] * (microbatches + bubbles) * stage_ns / 1e9,
                microbatches * kS, 0.3);
  }
}

TEST(Llm, AStagesWaitIsExposedOnlyOnceItsInputIsSent) {
  // Each of two stages waits for one message, and for the other's computing.
  const auto result = run_llm("ranks=2 parallel.pipeline=2 batch=1 channels=1");
  const double message_ns = kFlightNs + kA / 100;
  // The second stage also waits until the last packet of its backward message starts to leave.
  EXPECT_NEAR(result["traffic.m.exposed.pipeline_ns"], message_ns + (kA - 4096) / 100 / 2, 2);
  EXPECT_NEAR(result["traffic.m.step_ns"], 3 * kL * kLayerForwardNs + 2 * message_ns, 4);
}

TEST(Llm, LayersThatDoNotDivideLeaveFewerToTheEnds) {
  // Each stage's gradients go once to its other replica.
  const auto result = run_llm("ranks=8 layers=6 parallel.pipeline=4");
  const std::vector<double> layers{1, 2, 2, 1};
  for (int stage = 0; stage < 4; ++stage)
    EXPECT_EQ(bytes_from(result, 2 * stage).at(2 * stage + 1), layers[stage] * kW * kLayerWeights);
  // The embedding and the output layer are alone in their chunks.
  EXPECT_EQ(run_llm("ranks=4 layers=6 vocabulary=512 parallel.pipeline=4 parallel.chunks=2")
                ["traffic.m.compute_ns"],
            3 * (6 * kLayerForwardNs + 2 * kS * 512 * kH));
}

TEST(Llm, CausalAttentionSkipsHalfOfItsOperations) {
  const auto compute_ns = [](const std::string& keys) {
    return run_llm("ranks=2 batch=2 " + keys)["traffic.m.compute_ns"];
  };
  const double whole_ns = compute_ns("");
  // A layer has 24 h + 4 s operations per token and unit of width. Causal attention skips 2 s of
  // them.
  EXPECT_NEAR(compute_ns("causal=true") / whole_ns, (24.0 * kH + 2 * kS) / (24.0 * kH + 4 * kS),
              1e-6);
}

TEST(Llm, RecomputationTakesTimeAndAddsNothingToMfu) {
  const std::string keys = "ranks=2 parallel.tensor=2 recompute=";
  EXPECT_EQ(run_llm(keys + "selective")["traffic.m.compute_ns"],
            kL * (3 * kLayerForwardNs + kScoresNs) / 2);
  const auto full = run_llm(keys + "full");
  EXPECT_EQ(full["traffic.m.compute_ns"], kL * 4 * kLayerForwardNs / 2);
  EXPECT_NEAR(full["traffic.m.mfu"], 0.5 * 3 / 4, 1e-3);
}

TEST(Llm, KernelsBetweenTheProductsTakeTheTimeOfTheirBytes) {
  // A byte takes 1 ns.
  const auto added_ns = [](const std::string& keys) {
    return run_llm("ranks=2 gpu.memory_rate=8Gbps " + keys)["traffic.m.compute_ns"] -
           3 * kL * kLayerForwardNs;
  };
  const double passes = 3 * kL * (2 * 5 * kA + 2 * 4 * kA);
  const double update = kL * kLayerWeights * (24 + 2 * kW);
  EXPECT_EQ(added_ns(""), passes + update);
  EXPECT_EQ(added_ns("parallel.sharding=zero1"), passes + update / 2);
  EXPECT_EQ(added_ns("flash_attention=false"), passes + update + 3 * kL * 6 * kW * 8 * kS * kS);
}

TEST(Llm, AServersPresetGivesItsGpusPeak) {
  const std::string scenario = R"(
    fabric = { topology = "single_switch", hosts = 8 }
    server.gpus = 8
    traffic.m = { pattern = "llm", layers = 1, width = 128, heads = 8, sequence = 4096 })";
  const double operations = 3 * 4096 * (2 * kLayerWeights + 4 * 4096 * kH);
  for (const auto& [preset, tflops] :
       {std::pair("a100", 312), {"h100", 989}, {"b200", 2250}, {"gb200", 2500}}) {
    const auto result =
        run(scenario, llm_keys(fmt::format("gpu.memory_rate=none /server.preset={}", preset)));
    EXPECT_NEAR(result["traffic.m.compute_ns"], operations / (0.65 * tflops * 1e3), 0.01) << preset;
  }
}

TEST(Llm, OnlyWhatNothingHidesIsExposed) {
  // Between two ranks, a gather or a reduce-scatter is one message of half its buffer.
  const double activation_ns = kFlightNs + kA / 2 / 100;
  const double weights_ns = kFlightNs + kW * kLayerWeights / 2 / 100;
  const auto exposed_ns = [](const std::string& kind, const std::string& keys) {
    return run_llm("ranks=2 channels=1 chunk=1MiB " + keys)["traffic.m.exposed." + kind + "_ns"];
  };
  // Only the two forward all-reduces are exposed. The backward ones overlap with computing a weight
  // gradient.
  EXPECT_NEAR(exposed_ns("tensor", "parallel.tensor=2"), kL * 2 * 2 * activation_ns, 20);
  EXPECT_EQ(exposed_ns("context", "parallel.context=2"), 0);
  // Only the first layer's gradients are exposed, and the weights that a pass needs first.
  EXPECT_NEAR(exposed_ns("data", "batch=6"), 2 * weights_ns, 20);
  EXPECT_NEAR(exposed_ns("data", "batch=6 parallel.sharding=zero1"), 2 * weights_ns, 20);
  EXPECT_NEAR(exposed_ns("data", "parallel.sharding=fsdp"), 3 * weights_ns, 20);
  // Of two stages only the first waits for any weights, however many chunks they have.
  const auto staged = run_llm(
      "ranks=4 channels=1 chunk=1MiB batch=4 parallel.sharding=zero1 parallel.pipeline=2 "
      "parallel.chunks=4");
  EXPECT_NEAR(staged["traffic.m.exposed.data_ns"], 1.5 * weights_ns, 0.1 * weights_ns);
}

TEST(Llm, HotExpertsGetMoreTokensAndComputeForLonger) {
  // The four experts get tokens in the ratio 1 : 1/2 : 1/3 : 1/4, so the two ranks get 16/25 and
  // 9/25.
  for (const std::string& library : kLlmLibraries) {
    const auto result = run_llm(
        "ranks=2 layers=1 experts=4 top_k=2 parallel.expert=2 expert_skew=1 library=" + library);
    const double experts_ns = 3 * 2 * 2 * kS * 8 * kH * kH;
    const double others_ns = 3 * (2 * kS * (4 * kH * kH + 4 * kH) + kScoresNs);
    EXPECT_NEAR(result["traffic.m.compute_ns"], others_ns + experts_ns, 1);
    EXPECT_NEAR(result["traffic.m.step_ns"] / (others_ns + experts_ns * 32 / 25), 1, 0.005);
    EXPECT_NEAR(result["traffic.m.exposed.expert_ns"] / experts_ns, 7.0 / 25, 0.005);
  }
  // Four ranks get 12/25, 6/25, 4/25 and 3/25 of the tokens. Two exchanges go each way.
  const auto result = run_llm("ranks=4 layers=1 experts=4 top_k=2 parallel.expert=4 expert_skew=1");
  const std::map<int, double> sent = bytes_from(result, 2);
  EXPECT_NEAR(sent.at(0), 2 * 2 * kA * (12 + 4) / 25, 16);
  EXPECT_NEAR(sent.at(1), 2 * 2 * kA * (6 + 4) / 25, 16);
}

TEST(Llm, TheOrderPlacesTheKindsOnTheRanks) {
  // With one layer per stage and one microbatch, each kind of parallelism sends a different amount,
  // which identifies it.
  const std::string keys = "layers=2 batch=2 parallel={tensor=2,data=2,pipeline=2} ";
  using Sent = std::map<int, double>;
  const double gradients = kW * kLayerWeights / 2;
  EXPECT_EQ(bytes_from(run_llm(keys), 0), (Sent{{1, 4 * kA}, {2, gradients}, {4, kA}}));
  EXPECT_EQ(bytes_from(run_llm(keys + "parallel.order=[\"pipeline\",\"data\"]"), 0),
            (Sent{{1, kA}, {2, gradients}, {4, 4 * kA}}));
}

TEST(Llm, AllKindsTogetherAddUpToTheStepOnAnyThreads) {
  for (const std::string& library : kLlmLibraries) {
    const Workspace space;
    const auto result = space.run(
        kSmallModel,
        llm_keys("layers=5 vocabulary=256 experts=4 dense_layers=1 expert_skew=0.7 gpu.tflops=20 "
                 "parallel={tensor=2,sequence=true,context=2,expert=2,pipeline=2,chunks=2} "
                 "parallel.sharding=fsdp steps=2 jitter=0.3 stragglers=[5] cost_per_hour=2 "
                 "/fabric={topology=\"leaf_spine\",leaves=4,hosts_per_leaf=8} /server.gpus=2 "
                 "library=" +
                 library));
    double exposed_ns = 0;
    for (const char* kind : {"tensor", "context", "expert", "data", "pipeline"}) {
      const double own_ns = result[fmt::format("traffic.m.exposed.{}_ns", kind)];
      EXPECT_GT(own_ns, 0) << kind;
      exposed_ns += own_ns;
    }
    EXPECT_NEAR(result["traffic.m.exposed_ns"], exposed_ns, 1e-3);
    EXPECT_NEAR(result["traffic.m.compute_ns"] + result["traffic.m.bubble_ns"] + exposed_ns,
                result["traffic.m.step_ns"], 1e-3);
    EXPECT_THAT(result.out, AllOf(HasSubstr("MFU"), HasSubstr("bubble"), HasSubstr("idling")));
    for (const std::string flag : {"--threads 2", "--partitions 3"}) {
      ASSERT_EQ(space.shell("weft run results/scenario.toml --out cut " + flag).exit_status, 0);
      const auto cut = space.results_in("cut");
      EXPECT_EQ(cut.flows, result.flows) << flag;
      for (const auto& [name, value] : result.metrics) {
        if (!starts_with(name, "traffic.")) continue;
        EXPECT_EQ(cut[name], value) << name;
      }
    }
  }
}

TEST(Llm, AWholeModelIsPlannedAndItsCostForetold) {
  int scenarios = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(WEFT_SOURCE_DIR "/testbenches/training")) {
    const auto outcome =
        Workspace().shell("weft check '" + entry.path().string() + "' --set fidelity=packet");
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(",000,000 data hops")) << entry.path();
    ++scenarios;
  }
  EXPECT_GE(scenarios, 4);
}

TEST(Llm, WhatCannotBeDividedIsRefusedWithARemedy) {
  const std::map<std::string, std::string> faults{
      {"parallel.tensor=3", "32 ranks do not divide into tensor 3"},
      {"parallel.tensor=16", "parallel.tensor: 8 heads cannot be split evenly among 16"},
      {"parallel.tensor=4 kv_heads=2", "2 key/value heads cannot be split"},
      {"parallel.context=2 sequence=63", "63 tokens cannot be split"},
      {"parallel.pipeline=16", "8 layers cannot fill 16 stages"},
      {"parallel.tensor=8 parallel.data=5", "32 ranks are too few"},
      {"parallel.data=1", "would have one rank"},
      {"experts=8 parallel.data=6 parallel.expert=4", "use a number that divides 6"},
      {"batch=33", "use a multiple of 32"},
      {"parallel.pipeline=4 parallel.chunks=2 batch=48", "needs a multiple of 4 microbatches"},
      {"heads=7", "a width of 128 does not divide among 7 heads"},
      {"kv_heads=3", "make heads a multiple of kv_heads"},
      {"experts=6 parallel.expert=4", "6 experts cannot be split"},
      {"experts=2 top_k=3", "cannot go to 3 of 2 experts"},
      {"experts=2 dense_layers=8", "none has experts"},
      {"experts=2 expert_width=64 feed_forward=64", "no effect while every layer has experts"},
      {"experts=4 parallel.expert=2 expert_skew=2", "would get 140% of all tokens"},
      {"parallel.order=tensor,rail", "\"rail\" is no kind of parallelism"},
      {"parallel.order=data,data", "data is listed twice"},
      {"parallel.expert=2", "no effect"},
      {"parallel.chunks=2", "no effect"},
      {"width=262144 layers=10000", "more than 10^15 parameters"},
      {"sequence=16777216", "more than 100,000 seconds"},
      {"batch=64000000", "more than 500,000 seconds"}};
  for (const auto& [keys, message] : faults) {
    const auto outcome = check_llm(kSmallModel, keys);
    EXPECT_EQ(outcome.exit_status, 2) << keys;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(check_llm("[traffic.m]\npattern = 'llm'", "").err,
              AllOf(HasSubstr("s.toml:1"), HasSubstr("has no shape"), HasSubstr("llama3_70b")));
  EXPECT_THAT(check_llm(kSmallModel, "ranks=2 parallel.tensor=2 parallel.sharding=fsdp").err,
              HasSubstr("no ranks are data-parallel"));
}

}  // namespace weft
