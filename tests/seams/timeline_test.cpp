// The timelines that jobs give the report, against their schedules' arithmetic and their metrics.

#include <weft/harness/testbench.hpp>

#include "inputs/chakra_writer.hpp"
#include "support/same_files.hpp"

namespace weft {
namespace {

/// A GPU does one operation per nanosecond, so passes take milliseconds and messages microseconds.
const std::string kFourStages = R"(
  fabric = { topology = "single_switch", hosts = 40 }
  [traffic.m]
  pattern = "llm"
  ranks = 4
  layers = 4
  width = 128
  heads = 8
  sequence = 64
  vocabulary = 0
  batch = 6
  gpu = { tflops = 0.002, efficiency = 0.5, memory_rate = "none" }
  parallel.pipeline = 4
)";
/// The operations of a layer's forward pass, for sequence s = 64 and width h = 128: 2 s x 12 h^2
/// for the weights, and 4 s^2 h for attention.
constexpr double kPassNs = 2 * 64 * 12 * 128 * 128 + 4 * 64 * 64 * 128;

/// A run in this process, and its one source's timeline.
struct TimedRun {
  explicit TimedRun(const std::string& toml, const std::vector<std::string>& assignments = {}) {
    Scenario scenario = Scenario::parse(toml);
    scenario.override_with(assignments);
    Testbench bench("bench", scenario);
    bench.mute_reports();
    result = run_alone(bench);
    const auto found = bench.plan().sources.front().source->gpu_timeline(result.end_ps);
    if (found) timeline = *found;
  }

  std::size_t activity(const std::string& name) const {
    std::size_t place = 0;
    while (timeline.activities.at(place).name != name) ++place;
    return place;
  }

  double total_ns(std::size_t row, const std::string& name) const {
    return in_ns(timeline.rows.at(row).total_ps(activity(name)));
  }

  double mean_ns(const std::string& name) const {
    return in_ns(timeline.total_ps(activity(name))) / static_cast<double>(timeline.rows.size());
  }

  /// A row as text, with one letter per slot for the activity in its middle: F for forward, B for
  /// backward, '-' for a bubble, and '.' for anything else.
  std::string letters(std::size_t row, double slot_ns) const {
    std::string text;
    for (int slot = 0; (slot + 0.5) * slot_ns < in_ns(timeline.length_ps); ++slot) {
      const auto bin = static_cast<std::size_t>((slot + 0.5) * slot_ns / in_ns(timeline.bin_ps));
      text += '.';
      for (const auto& [name, letter] :
           {std::pair{"forward", 'F'}, {"backward", 'B'}, {"bubble", '-'}}) {
        const GpuTimeline::Track& track = timeline.rows.at(row).tracks[activity(name)];
        if (bin < track.size() && track[bin] == timeline.bin_ps) text.back() = letter;
      }
    }
    return text;
  }

  Result result;
  GpuTimeline timeline;
};

}  // namespace

TEST(GpuTimeline, ShowsOneForwardOneBackward) {
  const TimedRun job(kFourStages);
  EXPECT_EQ(job.letters(0, kPassNs), "FFFF------BBFBBFBB-BB-BB-BB");
  EXPECT_EQ(job.letters(1, kPassNs), "-FFF----BBFBBFBBFBB-BB-BB--");
  EXPECT_EQ(job.letters(2, kPassNs), "--FF--BBFBBFBBFBBFBB-BB----");
  EXPECT_EQ(job.letters(3, kPassNs), "---FBBFBBFBBFBBFBBFBB------");
  for (std::size_t stage = 0; stage < 4; ++stage) {
    EXPECT_EQ(job.total_ns(stage, "forward"), 6 * kPassNs);
    EXPECT_EQ(job.total_ns(stage, "backward"), 12 * kPassNs);
    EXPECT_NEAR(job.total_ns(stage, "bubble"), 9 * kPassNs, 0.01 * kPassNs);
  }
  EXPECT_FALSE(job.timeline.is_cut_short);
}

/// The timeline shows one GPU per stage. With jitter the GPUs differ, so each stage here has only
/// one.
TEST(GpuTimeline, AddsUpToTheStepsMetrics) {
  const TimedRun job(kFourStages, {"traffic.m.layers=8", "traffic.m.parallel.chunks=2",
                                   "traffic.m.batch=8", "traffic.m.jitter=0.3",
                                   "traffic.m.gpu.memory_rate=8Gbps", "traffic.m.start=5us"});
  const auto metric = [&](const std::string& name) {
    return job.result.metrics.at("traffic.m." + name);
  };
  EXPECT_GT(job.mean_ns("other compute"), 0);
  EXPECT_NEAR(job.mean_ns("forward") + job.mean_ns("backward") + job.mean_ns("other compute"),
              metric("compute_ns"), 0.001);
  EXPECT_NEAR(job.mean_ns("bubble"), metric("bubble_ns"), 0.001);
  EXPECT_NEAR(job.mean_ns("pipeline exposed"), metric("exposed.pipeline_ns"), 0.001);
  EXPECT_NEAR(in_ns(job.timeline.length_ps), metric("step_ns"), 0.001);
  EXPECT_EQ(job.timeline.start_ps, 5 * kMicrosecond);
}

TEST(GpuTimeline, TellsTheKindsOfCommunicationApart) {
  const TimedRun job(kFourStages, {"traffic.m.parallel.pipeline=1", "traffic.m.parallel.tensor=2"});
  for (const std::string kind : {"tensor", "data"}) {
    const double exposed_ns = job.result.metrics.at("traffic.m.exposed." + kind + "_ns");
    EXPECT_GT(exposed_ns, 0);
    EXPECT_NEAR(job.mean_ns(kind + " exposed"), exposed_ns, 0.001);
    EXPECT_GT(job.mean_ns(kind + " outstanding"), 1.5 * exposed_ns);
  }
  for (const std::string kind : {"context", "expert", "pipeline"})
    EXPECT_EQ(job.mean_ns(kind + " outstanding"), 0);
}

/// Each of four all-reduces is over before the next bucket is full, so only the last is exposed.
TEST(GpuTimeline, ShowsTheFirstOfManySteps) {
  const TimedRun job(R"(
    fabric.hosts = 2
    traffic.m = { pattern = "training", size = "1MiB", compute = "1ms", backward_share = 0.6, steps = 5 })");
  EXPECT_EQ(job.timeline.subject, "step 1 of 5, on 2 of 2 GPUs");
  EXPECT_EQ(job.total_ns(0, "forward"), 400'000);
  EXPECT_EQ(job.total_ns(0, "backward"), 600'000);
  const double exposed_ns = job.total_ns(0, "data exposed");
  EXPECT_GT(exposed_ns, 262'144 * 8 / 400.0);
  EXPECT_NEAR(job.total_ns(0, "data outstanding"), 4 * exposed_ns, 0.05 * exposed_ns);
  EXPECT_NEAR(in_ns(job.timeline.length_ps), 1'000'000 + exposed_ns, 100);
}

TEST(GpuTimeline, IsBoundedForALongPipeline) {
  const TimedRun job(kFourStages, {"traffic.m.ranks=31", "traffic.m.layers=31",
                                   "traffic.m.parallel.pipeline=31", "traffic.m.batch=600"});
  ASSERT_EQ(job.timeline.rows.size(), 16U);
  for (std::size_t row = 0; row < 16; ++row) {
    EXPECT_EQ(job.timeline.rows[row].name, fmt::format("stage {0}, rank {0}", 2 * row));
    EXPECT_EQ(job.total_ns(row, "forward"), 600 * kPassNs);
    for (const GpuTimeline::Track& track : job.timeline.rows[row].tracks)
      EXPECT_LE(track.size(), 1024U);
  }
}

/// The first input takes 13 ms to send, and the run stops 2.7 ms into that.
TEST(GpuTimeline, OfAStoppedRunEndsWithWhatWasInProgress) {
  const TimedRun job(kFourStages, {"fabric.protocol=infiniband", "link.rate=10Mbps", "stop=30ms"});
  EXPECT_TRUE(job.timeline.is_cut_short);
  EXPECT_EQ(job.timeline.length_ps, 30 * kMillisecond);
  EXPECT_EQ(job.total_ns(0, "forward"), 30e6);
  EXPECT_EQ(job.total_ns(0, "pipeline outstanding"), 30e6 - kPassNs);
  EXPECT_EQ(job.total_ns(1, "bubble"), kPassNs);
  EXPECT_EQ(job.total_ns(1, "pipeline exposed"), 30e6 - kPassNs);
  EXPECT_EQ(job.total_ns(2, "bubble"), 30e6);
}

TEST(GpuTimeline, IsTheSameOnAnyNumberOfThreads) {
  const Workspace space;
  space.write("s.toml", kFourStages + "parallel.tensor = 2\njitter = 0.1\n");
  for (const std::string keys : {"traffic.m.steps=2", "stop=100ms"}) {
    expect_same_however_run(space, "weft run s.toml --set traffic.m.ranks=16 --set " + keys,
                            {"--threads 2 --partitions 4"});
    EXPECT_EQ(threads_used_for(space, "cut"), 2);
    EXPECT_THAT(space.read("cut/report.html"), HasSubstr("stage 3, rank 12"));
  }
}

/// Rank 0 computes for 30 us and sends. Rank 1 waits for that from the start, and computes for the
/// first 10 us. Rank 2 has nothing to do after 5 us.
TEST(GpuTimeline, ShowsAChakraTrace) {
  namespace chakra = test::chakra;
  const chakra::Trace trace({{chakra::compute(1, 30), chakra::send(2, 1, 4096).after(1)},
                             {chakra::compute(1, 10), chakra::receive(2, 0, 4096)},
                             {chakra::compute(1, 5)}});
  const TimedRun job(chakra::Trace::kScenario, {"traffic.t.file=" + trace.path() + "/t"});
  const double end_ns = job.result.metrics.at("traffic.t.time_ns");
  EXPECT_EQ(in_ns(job.timeline.length_ps), end_ns);
  EXPECT_EQ(job.total_ns(0, "compute"), 30'000);
  EXPECT_NEAR(job.total_ns(1, "communication outstanding"), 31'082, 2);
  EXPECT_NEAR(job.total_ns(1, "communication exposed"), 21'082, 2);
  EXPECT_NEAR(job.total_ns(2, "idle"), end_ns - 5'000, 0.001);
  EXPECT_NEAR(job.mean_ns("communication exposed"),
              job.result.metrics.at("traffic.t.trace.exposed_ns"), 0.001);
}

}  // namespace weft
