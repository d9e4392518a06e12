// The pattern `training`: a given time of computing, and an all-reduce of the gradients.

#include <cmath>

#include <weft/traffic/detail/phases.hpp>
#include <weft/traffic/detail/training.hpp>

#include "message_size.hpp"

namespace weft {
namespace {

Declaration training_key(const std::string& name, const std::string& default_text,
                         const std::string& description) {
  return declare("traffic.*." + name, default_text, description)
      .when("traffic.*.pattern", {"training"});
}

const DurationParameter kCompute =
    training_key("compute", "1ms", "The time of a GPU's forward and backward passes in each step.")
        .between("1ns", "1000s");
const RealParameter kBackwardShare = training_key("backward_share", "0.667",
                                                  "The share of `compute` that is the backward "
                                                  "pass. The buckets fill evenly during that pass.")
                                         .between("0", "1");
const IntegerParameter kBuckets =
    training_key("buckets", "4",
                 "The number of parts into which the gradients are split. Each part is all-reduced "
                 "as soon as it is ready.")
        .between("1", "100000");

const Patterns::Shipped kTraining("training", [](SourceContext& context) {
  const Settings& settings = context.settings;
  JobOptions options(context);
  const Picoseconds compute_ps = settings.get(kCompute, context.names);
  const Picoseconds backward_ps =
      std::llround(static_cast<double>(compute_ps) * settings.get(kBackwardShare, context.names));
  const std::int64_t buckets = settings.get(kBuckets, context.names);
  const Bytes element_bytes = options.reduction.format.bytes;
  const Span gradients{0, sized_prototype(context).bytes / element_bytes};
  if (gradients.count < buckets)
    throw ValueError("there are more buckets than gradients",
                     "raise the size, or use fewer buckets");

  TrainingStep::Block forward{{{compute_ps - backward_ps}}};
  TrainingStep::Block backward;
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    backward.tasks.push_back(
        {Span{0, backward_ps}.block(bucket, buckets).count,
         {Collective::kAllReduce, gradients.block(bucket, buckets).count * element_bytes}});
  }
  TrainingStep step{{{Parallelism::kData, {{static_cast<Rank>(options.hosts.size())}}}}};
  step.stages.emplace_back().chunks.push_back({{std::move(forward)}, {std::move(backward)}});
  return make_training(context, std::move(options), std::move(step));
});

}  // namespace
}  // namespace weft
