#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/workloads/detail/simai_workload.hpp>

namespace weft {
namespace {

using Task = TrainingStep::Task;

/// The places of a step's groupings.
enum Parallelism : std::uint8_t { kTensor, kData, kExpert, kDataOfExperts };

constexpr std::int64_t kMaxLayers = 1'000'000;
constexpr std::int64_t kMaxTicks = 1'000'000'000'000;

struct WorkloadHeader {
  bool is_micro = false;
  std::map<std::string, std::int64_t> values{{"model_parallel_npu_group", 1},
                                             {"ep", 1},
                                             {"pp", 1},
                                             {"vpp", 1},
                                             {"ga", 1},
                                             {"all_gpus", 0},
                                             {"checkpoints", 0},
                                             {"checkpoint_initiates", 0},
                                             {"pp_comm", 0}};
};

WorkloadHeader read_workload_header(const RowReader& rows) {
  const std::vector<std::string>& fields = rows.fields();
  const std::string policy = lowercase(fields.front());
  if (policy != "micro" && policy != "data" && policy != "hybrid_transformer" &&
      policy != "hybrid_transformer_fwd_in_bckwd") {
    rows.refuse(excerpt(fields.front()) +
                    " starts no flow list, matrix, schedule or workload that Weft knows",
                "a SimAI workload starts with MICRO, DATA, HYBRID_TRANSFORMER or "
                "HYBRID_TRANSFORMER_FWD_IN_BCKWD");
  }
  WorkloadHeader header{policy == "micro"};
  for (std::size_t field = 1; field < fields.size(); field += 2) {
    std::string key = lowercase(fields[field]);
    if (key.back() == ':') key.pop_back();
    if (header.values.count(key) == 0 || field + 1 == fields.size())
      rows.refuse(excerpt(fields[field]) + " is no setting with a value",
                  "write pairs such as \"model_parallel_NPU_group: 8\"");
    const bool counts_gpus =
        key == "model_parallel_npu_group" || key == "ep" || key == "pp" || key == "all_gpus";
    // Generators write this size with a decimal point.
    header.values[key] = key == "pp_comm"
                             ? static_cast<std::int64_t>(rows.parse(field + 1, key, parse_real) > 0)
                             : rows.integer(field + 1, key, counts_gpus ? 1 : 0, kMaxLayers);
    if (starts_with(key, "checkpoint") && header.values[key] != 0)
      rows.refuse("Weft does not recompute from checkpoints",
                  "add that time to the layers' own, and declare 0 of them");
  }
  return header;
}

std::vector<TrainingStep::Grouping> groupings_of(const RowReader& rows,
                                                 const WorkloadHeader& header, Rank gpus) {
  if (header.is_micro) return {{gpus}, {gpus}, {gpus}, {gpus}};
  const Rank tensor = header.values.at("model_parallel_npu_group");
  const Rank expert = header.values.at("ep");
  const Rank stages = header.values.at("pp");
  if (gpus % (tensor * expert * stages) != 0) {
    rows.refuse(fmt::format("{} GPUs do not divide into groups of {} x ep {} x pp {}", gpus, tensor,
                            expert, stages),
                fmt::format("run it on a multiple of {} ranks", tensor * expert * stages));
  }
  const Rank data = gpus / tensor / stages;
  return {{tensor, 1}, {data, tensor}, {expert, tensor}, {data / expert, tensor * expert}};
}

bool remove_suffix(std::string& text, const std::string& suffix) {
  const bool has_it =
      text.size() > suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
  if (has_it) text.resize(text.size() - suffix.size());
  return has_it;
}

/// A pass is a time, an operation and a size, from `field` on.
std::vector<Task> read_pass(const RowReader& rows, std::size_t field, bool is_of_weights) {
  static const std::map<std::string, std::vector<Collective>> operations{
      {"none", {}},
      {"allreduce", {Collective::kAllReduce}},
      {"allgather", {Collective::kAllGather}},
      {"reducescatter", {Collective::kReduceScatter}},
      {"alltoall", {Collective::kAllToAll}},
      {"allreducealltoall", {Collective::kAllReduce, Collective::kAllToAll}},
      {"broadcast", {Collective::kBroadcast}}};
  std::string name = lowercase(rows.fields()[field + 1]);
  const Parallelism grouping = remove_suffix(name, "_dp_ep") ? kDataOfExperts
                               : remove_suffix(name, "_ep")  ? kExpert
                               : is_of_weights               ? kData
                                                             : kTensor;
  if (operations.count(name) == 0) {
    rows.refuse(
        excerpt(rows.fields()[field + 1]) + " is no operation",
        "use NONE, ALLREDUCE, ALLGATHER, REDUCESCATTER, ALLTOALL, ALLREDUCEALLTOALL or BROADCAST");
  }
  const Bytes bytes = rows.integer(field + 2, "size", 0, kLargestMessageBytes);
  std::vector<Task> tasks{{rows.integer(field, "time", 0, kMaxTicks) * kNanosecond}};
  for (const Collective collective : operations.at(name))
    tasks.push_back({0, collective, bytes, grouping, is_of_weights});
  return tasks;
}

}  // namespace

/// The forward passes go in order, and the backward ones in reverse. Only the weight gradients'
/// collectives overlap with computing.
SimaiWorkload read_simai_workload(RowReader& rows, Rank max_gpus) {
  const WorkloadHeader header = read_workload_header(rows);
  const Rank gpus = header.values.at("all_gpus") > 0 ? header.values.at("all_gpus") : max_gpus;
  if (gpus > max_gpus) {
    rows.refuse(fmt::format("the workload is for {} GPUs, and there are {} ranks", gpus, max_gpus),
                "use a larger fabric, or correct all_gpus");
  }
  TrainingStep step{groupings_of(rows, header, gpus)};
  if (header.values.at("pp") > 1) {
    step.caveats.emplace_back(
        "the pipeline's stages all run the layers at once, so the step lacks its bubbles and "
        "pp_comm");
  }
  if (gpus < max_gpus) {
    step.caveats.push_back(fmt::format(
        "it runs on the {} GPUs of its header's all_gpus, as in SimAI's analytical mode; SimAI's "
        "packet simulator would take all {} of the topology",
        gpus, max_gpus));
  }

  if (!rows.next())
    rows.refuse("the file ends after its header", "add the count of layers, and the layers");
  rows.expect_layout("count");
  const std::int64_t layers = rows.integer(0, "the layer count", 1, kMaxLayers);
  std::vector<Task> backward;
  for (std::int64_t layer = 0; layer < layers; ++layer) {
    rows.expect_row(layer, layers, "layer");
    rows.expect_layout(
        "name -1 fwd_time fwd_op fwd_bytes ig_time ig_op ig_bytes wg_time wg_op wg_bytes "
        "update_time");
    rows.integer(1, "the dependency", -1, -1);
    for (const Task& task : read_pass(rows, 2, false)) step.tasks.push_back(task);
    const std::vector<Task> weights = read_pass(rows, 8, true);
    const std::vector<Task> inputs = read_pass(rows, 5, false);
    backward.insert(backward.end(), weights.rbegin(), weights.rend());
    backward.insert(backward.end(), inputs.rbegin(), inputs.rend());
    const Picoseconds update_ps = rows.integer(11, "time", 0, kMaxTicks) * kNanosecond;
    if (weights.size() > 1) step.update_ps = std::min(kLatestTime, step.update_ps + update_ps);
  }
  if (rows.next())
    rows.refuse(fmt::format("the file declares {}, and has more", counted(layers, "layer")),
                "correct the count");
  step.tasks.insert(step.tasks.end(), backward.rbegin(), backward.rend());
  return {gpus, std::move(step)};
}

}  // namespace weft
