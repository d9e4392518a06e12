#include "parallel_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>

#include "llm_keys.hpp"

namespace weft {
namespace {

Declaration degree_key(const std::string& name, const std::string& description) {
  return llm_key("parallel." + name, "1", description).between("1", "262144");
}

const IntegerParameter kTensorDegree = degree_key(
    "tensor", "Tensor parallelism: the number of ranks among which each matrix is split.");
const IntegerParameter kContextDegree =
    degree_key("context",
               "Context parallelism: the number of ranks among which each sequence is split, for "
               "ring attention.")
        .between("1", "1024");
const IntegerParameter kPipelineDegree =
    degree_key("pipeline", "Pipeline parallelism: the number of stages.");
const IntegerParameter kExpertDegree =
    degree_key("expert",
               "Expert parallelism: the number of ranks among which the experts are divided. They "
               "are taken from the data-parallel ranks.")
        .unless("traffic.*.experts", {"0"});
const IntegerParameter kDataDegree =
    llm_key("parallel.data", "auto",
            "Data parallelism: the number of replicas of the model, each with different sequences. "
            "`auto` is as many as the ranks can hold. A smaller number leaves the last ranks idle.")
        .between("1", "262144")
        .or_word("auto");
const IntegerParameter kStageChunks =
    llm_key("parallel.chunks", "1",
            "The number of runs of consecutive layers in each stage. 1 gives the 1F1B schedule, "
            "and more give its interleaved form.")
        .between("1", "10000")
        .unless("traffic.*.parallel.pipeline", {"1"});
const FlagParameter kSplitsSequence =
    llm_key("parallel.sequence", "false",
            "Sequence parallelism: between matrices, the tensor-parallel ranks split the tokens.")
        .unless("traffic.*.parallel.tensor", {"1"});
const ChoiceParameter kSharding =
    llm_key("parallel.sharding", "none",
            "What the data-parallel ranks split among themselves. With `none` they split nothing, "
            "and all-reduce the gradients. `zero1` splits the optimizer's state, and `fsdp` also "
            "splits the weights and the gradients.")
        .one_of({"none", "zero1", "fsdp"});
const FlagParameter kKeepsWeights =
    llm_key("parallel.keep_weights", "false",
            "The weights that a forward pass has gathered are kept for the backward one.")
        .when("traffic.*.parallel.sharding", {"fsdp"});
const TextParameter kAxisOrder =
    llm_key("parallel.order", "[tensor, context, expert, data, pipeline]",
            "How ranks are placed: a list of the kinds of parallelism. The first kind has "
            "consecutive ranks, and the last has the ranks that are furthest apart. Kinds that are "
            "left out follow, in the default's order.");

const IntegerParameter kBatchSequences =
    llm_key("batch", "auto",
            "Sequences in a step, over all ranks. `auto` gives each pipeline as many microbatches "
            "as it has stages.")
        .between("1", "100000000")
        .or_word("auto");
const IntegerParameter kMicrobatchSequences =
    llm_key("microbatch", "1", "Sequences that go through a stage together.").between("1", "65536");
const RealParameter kExpertSkew =
    llm_key("expert_skew", "0",
            "The n-th most popular expert gets tokens in proportion to 1 / n raised to this power. "
            "The experts are given to their ranks in round robin, in order of popularity.")
        .between("0", "10")
        .unless("traffic.*.parallel.expert", {"1"});

/// Reads `parallel.order`, as indices into `kParallelismNames`.
std::vector<std::size_t> read_axis_order(const SourceContext& context) {
  const std::vector<std::string> kinds(kParallelismNames.begin(), kParallelismNames.end());
  const std::string text = context.settings.get(kAxisOrder, context.names);
  std::vector<std::size_t> order;
  const auto add = [&](std::size_t kind) {
    const bool is_new = std::count(order.begin(), order.end(), kind) == 0;
    if (is_new) order.push_back(kind);
    return is_new;
  };
  for (const std::string& item : split(without_brackets(text), ',')) {
    const auto kind = std::find(kinds.begin(), kinds.end(), lowercase(trim(item)));
    if (kind == kinds.end()) {
      refuse_key(context, kAxisOrder, excerpt(trim(item)) + " is no kind of parallelism",
                 "list " + list_alternatives(kinds));
    }
    if (!add(kind - kinds.begin()))
      refuse_key(context, kAxisOrder, *kind + " is listed twice", "list each kind once");
  }
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) add(kind);
  return order;
}

}  // namespace

ParallelPlan::ParallelPlan(const SourceContext& context, const ModelShape& model, Rank max_ranks)
    : ranks(max_ranks),
      microbatch(context.settings.get(kMicrobatchSequences, context.names)),
      splits_sequence(context.settings.get(kSplitsSequence, context.names)),
      keeps_weights(context.settings.get(kKeepsWeights, context.names)) {
  const std::string chosen = context.settings.get(kSharding, context.names);
  if (chosen != "none") sharding = chosen == "fsdp" ? Sharding::kFsdp : Sharding::kZero1;
  place_ranks(context);
  check_divisions(context, model);
  read_batch(context, model);
  read_skew(context, model);
}

void ParallelPlan::place_ranks(const SourceContext& context) {
  const auto get = [&](const IntegerParameter& key) {
    return context.settings.get(key, context.names);
  };
  const Rank tensor = get(kTensorDegree);
  const Rank ring = get(kContextDegree);
  const Rank expert = get(kExpertDegree);
  const Rank stages = get(kPipelineDegree);
  const Rank replica = tensor * ring * stages;
  const std::string product =
      fmt::format("tensor {} x context {} x pipeline {}", tensor, ring, stages);
  if (const auto given = context.settings.find(kDataDegree, context.names)) {
    if (*given > ranks / replica) {
      refuse_key(context, kDataDegree,
                 fmt::format("{} ranks are too few for {} x data {}", ranks, product, *given),
                 "use a larger fabric, or lower one of these");
    }
    ranks = *given * replica;
  }
  if (ranks % replica != 0) {
    throw ValueError(fmt::format("{} ranks do not divide into {}", ranks, product),
                     fmt::format("run it on a multiple of {} ranks", replica));
  }
  if (ranks == 1) refuse_key(context, kDataDegree, "the job would have one rank", "raise it");
  const Rank data = ranks / replica;
  if (data % expert != 0) {
    refuse_key(context, kExpertDegree,
               fmt::format("{} cannot make groups of {} for the experts",
                           counted(data, "data-parallel replica"), expert),
               fmt::format("use a number that divides {}, or more ranks", data));
  }
  axes = {{{tensor}, {ring}, {expert}, {data / expert}, {stages}}};
  Rank stride = 1;
  for (const std::size_t kind : read_axis_order(context)) {
    axes[kind].stride = stride;
    stride *= axes[kind].size;
  }
}

void ParallelPlan::check_divisions(const SourceContext& context, const ModelShape& model) const {
  const auto check = [&](const IntegerParameter& key, std::int64_t amount, const std::string& noun,
                         Rank among) {
    if (amount % among == 0) return;
    refuse_key(
        context, key,
        fmt::format("{} cannot be split evenly among {} ranks", counted(amount, noun), among),
        fmt::format("use a number of ranks that divides {}", amount));
  };
  const Rank tensor = degree(Parallelism::kTensor);
  const Rank ring = degree(Parallelism::kContext);
  check(kTensorDegree, model.heads, "head", tensor);
  check(kTensorDegree, model.kv_heads, "key/value head", tensor);
  check(kContextDegree, model.sequence, "token", ring);
  if (splits_sequence) check(kTensorDegree, model.sequence / ring, "token", tensor);
  check(kExpertDegree, model.experts, "expert", degree(Parallelism::kExpert));
}

void ParallelPlan::read_batch(const SourceContext& context, const ModelShape& model) {
  schedule.stages = degree(Parallelism::kPipeline);
  schedule.chunks = context.settings.get(kStageChunks, context.names);
  // The embedding and the output layer can each have a chunk to themselves.
  if (schedule.stages * schedule.chunks > model.layers + (model.vocabulary > 0 ? 2 : 0)) {
    refuse_key(context, schedule.chunks > 1 ? kStageChunks : kPipelineDegree,
               fmt::format("{} cannot fill {} stages of {}", counted(model.layers, "layer"),
                           schedule.stages, counted(schedule.chunks, "chunk")),
               "use fewer stages or chunks");
  }
  const std::int64_t round = microbatch * replicas();
  const std::int64_t batch =
      context.settings.find(kBatchSequences, context.names).value_or(round * schedule.stages);
  if (batch % round != 0) {
    refuse_key(context, kBatchSequences,
               fmt::format("a batch of {} does not divide into microbatches of {} for {}", batch,
                           microbatch, counted(replicas(), "data-parallel replica")),
               fmt::format("use a multiple of {}", round));
  }
  schedule.microbatches = batch / round;
  if (schedule.is_valid()) return;
  refuse_key(context, kBatchSequences,
             fmt::format("to interleave, a pipeline of {} stages needs a multiple of {} "
                         "microbatches, and it has {}",
                         schedule.stages, schedule.stages, schedule.microbatches),
             fmt::format("use a multiple of {}, or one chunk", round * schedule.stages));
}

void ParallelPlan::read_skew(const SourceContext& context, const ModelShape& model) {
  const double skew = context.settings.get(kExpertSkew, context.names);
  if (skew == 0) return;
  expert_shares.resize(degree(Parallelism::kExpert));
  for (std::int64_t expert = 0; expert < model.experts; ++expert)
    expert_shares[expert % expert_shares.size()] += std::pow(expert + 1, -skew);
  const double sum = std::accumulate(expert_shares.begin(), expert_shares.end(), 0.0);
  if (sum < static_cast<double>(model.top_k)) {
    refuse_key(context, kExpertSkew,
               fmt::format("the most popular expert would get {:.0f}% of all tokens",
                           100 * static_cast<double>(model.top_k) / sum),
               "lower the skew, or top_k");
  }
  for (double& share : expert_shares) share /= sum;
}

RankGrouping ParallelPlan::grouping(Parallelism kind, const std::vector<Parallelism>& along) const {
  RankGrouping groups{kind};
  for (const Parallelism each : along) {
    if (degree(each) > 1) groups.axes.push_back(axis(each));
  }
  std::sort(groups.axes.begin(), groups.axes.end(),
            [](const RankAxis& a, const RankAxis& b) { return a.stride < b.stride; });
  return groups;
}

std::int64_t ParallelPlan::first_layer(std::int64_t chunk, std::int64_t layers) const {
  const std::int64_t chunks = schedule.stages * schedule.chunks;
  const std::int64_t longer = layers % chunks;
  return chunk * (layers / chunks) +
         std::clamp<std::int64_t>(chunk - (chunks - longer) / 2, 0, longer);
}

std::string ParallelPlan::text() const {
  std::vector<std::string> factors;
  for (std::size_t kind = 0; kind < axes.size(); ++kind) {
    const auto own = static_cast<Parallelism>(kind);
    const Rank size = own == Parallelism::kData ? replicas() : degree(own);
    if (size > 1 && own != Parallelism::kExpert)
      factors.push_back(fmt::format("{} {}", kParallelismNames[kind], size));
  }
  const Rank expert = degree(Parallelism::kExpert);
  return fmt::format("{}, with {}{}", fmt::join(factors, " x "),
                     expert > 1 ? fmt::format("experts on {} ranks and ", expert) : "",
                     counted(schedule.microbatches, "microbatch", "microbatches"));
}

}  // namespace weft
