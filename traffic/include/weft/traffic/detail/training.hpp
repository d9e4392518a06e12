#pragma once

#include <weft/traffic/detail/job_options.hpp>
#include <weft/traffic/detail/pipeline_schedule.hpp>

namespace weft {

/// The kind of parallelism that a collective serves. Exposed time and moved bytes are reported for
/// each kind.
enum class Parallelism : std::uint8_t { kTensor, kContext, kExpert, kData, kPipeline };
constexpr std::array<const char*, 5> kParallelismNames{"tensor", "context", "expert", "data",
                                                       "pipeline"};

/// One dimension of the grid on which a job's ranks lie.
struct RankAxis {
  Rank size = 1;
  Rank stride = 1;

  Rank place_of(Rank rank) const { return rank / stride % size; }
};

/// Divides the ranks into groups. The members of a group differ only in their places along `axes`.
struct RankGrouping {
  Parallelism kind = Parallelism::kData;
  std::vector<RankAxis> axes{};  ///< by rising stride
  /// If this is not 0, each group is a ring. Its only calls are sends, to the rank this many places
  /// onwards.
  Rank ring_step = 0;

  Rank size() const;
  Rank place_of(Rank rank) const;
  /// The rank that is at `place` in the group of `rank`.
  Rank member(Rank rank, Rank place) const;
};

/// What the ranks do in one step of training.
struct TrainingStep {
  /// A task computes, then makes its call if the call has any bytes, and then may wait.
  struct Task {
    enum class When : std::uint8_t { kAlways, kFirstMicrobatch, kLastMicrobatch };

    Picoseconds compute_ps = 0;
    /// A send goes from every rank of a ring to the next.
    CollectiveCall call{};
    std::size_t grouping = 0;
    /// If true, the next task waits for all the calls that the rank has made in the grouping.
    bool waits = false;
    When when = When::kAlways;
    /// If true, the compute time is multiplied by the rank's expert load.
    bool is_of_experts = false;
  };

  /// A list of tasks that is repeated, such as the tasks of one layer.
  struct Block {
    std::vector<Task> tasks;
    std::int64_t repeats = 1;
  };
  using Pass = std::vector<Block>;

  /// Some consecutive layers, and the passes that take one microbatch through them.
  struct Chunk {
    Pass forward{};
    Pass backward{};
  };

  struct Stage {
    std::vector<Chunk> chunks{};
    Pass before{};              ///< once, before the microbatches
    Pass after{};               ///< once, after them
    Picoseconds update_ps = 0;  ///< computed last, once every call has finished
  };

  /// Figures that are known only if the step comes from a model's shape.
  struct Model {
    std::string description;
    double parameters = 0;
    double tokens = 0;      ///< in a step
    double operations = 0;  ///< the operations that those tokens need, without recomputation
    double peak_flops = 0;  ///< operations per second, for one GPU
  };

  std::vector<RankGrouping> groupings;
  std::vector<Stage> stages{};  ///< a single stage stands for all, if they are alike
  PipelineSchedule schedule{};
  Rank stage_stride = 1;
  Bytes boundary_bytes = 1;  ///< what a rank sends to the next stage after a pass
  RankAxis expert_axis{};
  std::vector<double> expert_loads{1.0};  ///< along that axis; their mean is 1
  std::optional<Model> model{};
  /// warnings, where the step departs from what the scenario asked
  std::vector<std::string> caveats{};

  RankAxis stage_axis() const { return {schedule.stages, stage_stride}; }
  const Stage& stage(Rank index) const { return stages[stages.size() == 1 ? 0 : index]; }

  /// Visits each task of a stage, with the number of times that a step takes it.
  void for_each_task(const Stage& stage,
                     const std::function<void(const Task&, double)>& visit) const;
};

/// Makes a source that repeats a step, and measures how well the GPUs are used. Throws ValueError
/// or InputError.
std::unique_ptr<Source> make_training(const SourceContext& context, JobOptions options,
                                      TrainingStep step);

/// The metric traffic.NAME.gpus.
const Metric& job_gpus_metric();

/// The cost of one GPU per hour, if the traffic of this name gives it.
std::optional<double> gpu_cost_per_hour(const Settings& settings, const std::string& name);

}  // namespace weft
