#include <cmath>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/workloads/detail/simai_workload.hpp>

#include "simai_stage.hpp"

namespace weft {
namespace {

using Task = TrainingStep::Task;

/// The indices of a step's groupings of ranks.
enum WorkloadGroup : std::uint8_t { kTensor, kData, kExpert, kDataOfExperts };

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

/// Generators write this size with a decimal point.
std::int64_t read_boundary_bytes(const RowReader& rows, std::size_t field) {
  const double bytes = rows.parse(field, "pp_comm", parse_real);
  if (bytes < 0 || bytes > static_cast<double>(kLargestMessageBytes))
    rows.refuse("pp_comm is out of range", "give the bytes between two stages, up to 16 TiB");
  return std::llround(bytes);
}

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
    header.values[key] = key == "pp_comm"
                             ? read_boundary_bytes(rows, field + 1)
                             : rows.integer(field + 1, key, counts_gpus ? 1 : 0, kMaxLayers);
    if (starts_with(key, "checkpoint") && header.values[key] != 0)
      rows.refuse("Weft does not recompute from checkpoints",
                  "add that time to the layers' own, and declare 0 of them");
  }
  return header;
}

std::vector<RankGrouping> groupings_of(const RowReader& rows, const WorkloadHeader& header,
                                       Rank gpus) {
  const auto in_order = [](RankAxis tensor, RankAxis data, RankAxis expert, RankAxis expert_data) {
    return std::vector<RankGrouping>{{Parallelism::kTensor, {tensor}},
                                     {Parallelism::kData, {data}},
                                     {Parallelism::kExpert, {expert}},
                                     {Parallelism::kData, {expert_data}}};
  };
  if (header.is_micro) return in_order({gpus}, {gpus}, {gpus}, {gpus});
  const Rank tensor = header.values.at("model_parallel_npu_group");
  const Rank expert = header.values.at("ep");
  const Rank stages = header.values.at("pp");
  if (gpus % (tensor * expert * stages) != 0) {
    rows.refuse(fmt::format("{} GPUs do not divide into groups of {} x ep {} x pp {}", gpus, tensor,
                            expert, stages),
                fmt::format("run it on a multiple of {} ranks", tensor * expert * stages));
  }
  const Rank data = gpus / tensor / stages;
  return in_order({tensor, 1}, {data, tensor}, {expert, tensor}, {data / expert, tensor * expert});
}

bool remove_suffix(std::string& text, const std::string& suffix) {
  const bool has_it =
      text.size() > suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
  if (has_it) text.resize(text.size() - suffix.size());
  return has_it;
}

/// Reads one pass of a layer: a time, an operation and a size, starting at `field`.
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
  const WorkloadGroup grouping = remove_suffix(name, "_dp_ep") ? kDataOfExperts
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
    tasks.push_back({0, {collective, bytes}, grouping, !is_of_weights && bytes > 0});
  return tasks;
}

/// Reads a layer's row. Only the collectives of the weight gradients overlap with computation.
SimaiLayer read_layer(const RowReader& rows) {
  rows.expect_layout(
      "name -1 fwd_time fwd_op fwd_bytes ig_time ig_op ig_bytes wg_time wg_op wg_bytes "
      "update_time");
  rows.integer(1, "the dependency", -1, -1);
  std::string identity;
  for (const std::size_t field : {0, 3, 4, 6, 7, 9, 10}) identity += rows.fields()[field] + " ";
  SimaiLayer layer{std::move(identity), read_pass(rows, 2, false), read_pass(rows, 5, false)};
  const std::vector<Task> weights = read_pass(rows, 8, true);
  layer.backward.insert(layer.backward.end(), weights.begin(), weights.end());
  const Picoseconds update_ps = rows.integer(11, "time", 0, kMaxTicks) * kNanosecond;
  if (weights.size() > 1) layer.update_ps = update_ps;
  return layer;
}

}  // namespace

SimaiWorkload read_simai_workload(RowReader& rows, Rank max_gpus) {
  const WorkloadHeader header = read_workload_header(rows);
  const Rank gpus = header.values.at("all_gpus") > 0 ? header.values.at("all_gpus") : max_gpus;
  if (gpus > max_gpus) {
    rows.refuse(fmt::format("the workload is for {} GPUs, and there are {} ranks", gpus, max_gpus),
                "use a larger fabric, or correct all_gpus");
  }
  TrainingStep step{groupings_of(rows, header, gpus)};
  if (const Rank stages = header.values.at("pp"); stages > 1 && header.is_micro) {
    step.caveats.emplace_back("a MICRO workload has one group of all its GPUs, so pp is not used");
  } else if (stages > 1) {
    step.schedule = {stages, std::max<std::int64_t>(1, header.values.at("vpp")),
                     std::max<std::int64_t>(1, header.values.at("ga"))};
    step.stage_stride = gpus / stages;
    step.boundary_bytes = std::max<std::int64_t>(1, header.values.at("pp_comm"));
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
  const std::int64_t count = rows.integer(0, "the layer count", 1, kMaxLayers);
  std::vector<SimaiLayer> layers;
  for (std::int64_t layer = 0; layer < count; ++layer) {
    rows.expect_row(layer, count, "layer");
    layers.push_back(read_layer(rows));
  }
  if (rows.next())
    rows.refuse(fmt::format("the file declares {}, and has more", counted(count, "layer")),
                "correct the count");
  add_simai_stage(step, std::move(layers));
  return {gpus, std::move(step)};
}

}  // namespace weft
