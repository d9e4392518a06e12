#include "step_cost.hpp"

#include <weft/traffic/detail/training.hpp>

namespace weft {
namespace {

const TableCondition kStepsNeedTraining("cost.step",
                                        {"traffic.*.pattern", {"training", "llm", "file"}});

const RealParameter kGpuPrice =
    declare("cost.step.gpu_price", "30000",
            "The price of a GPU, with its share of the server and of NVLink. Assumed: a round "
            "figure with no source.")
        .between("0", "1000000000");
const RealParameter kGpuWatts =
    declare("cost.step.gpu_watts", "1000",
            "The power of a GPU with its share of the server and of NVLink, whether busy or idle. "
            "Assumed: a round figure with no source.")
        .between("0", "1000000000");
const RealParameter kYears = declare("cost.step.years", "4",
                                     "The number of years, of 8,760 hours each, over which capital "
                                     "is spread evenly, with no interest. Assumed.")
                                 .between("0.001", "1000");
const RealParameter kEnergyPrice =
    declare("cost.step.price_per_kwh", "0.1", "The price of electricity. Assumed.")
        .between("0", "1000000000");
const RealParameter kPue = declare("cost.step.pue", "1.3",
                                   "Power usage effectiveness: the power that the site draws, "
                                   "divided by the power of its equipment. Assumed.")
                               .between("1", "100");

const Metric kStepCost("step_cost",
                       "The cost in capital and energy of one training step, or of a whole Chakra "
                       "trace. It covers the job's GPUs and their share of the fabric.",
                       Metric::Scope::kSources);
const Metric kStepFabricCost("step_fabric_cost", "The fabric's part of `step_cost`.",
                             Metric::Scope::kSources);

constexpr double kHoursPerYear = 8760;
constexpr double kNanosecondsPerHour = 3600e9;

/// The time of one step, if the traffic is a job that has ended. A whole trace counts as one step.
std::optional<double> step_ns_of(const Metrics& metrics, const std::string& prefix) {
  if (!metrics.find(prefix + job_gpus_metric().name())) return std::nullopt;
  const std::optional<double> step_ns = metrics.find(prefix + "step_ns");
  return step_ns ? step_ns : metrics.find(prefix + "time_ns");
}

}  // namespace

Basis appraise_steps(const Appraisal& appraisal, const Quote& fabric, Coefficients& coefficients) {
  Basis basis;
  if (appraisal.snapshot == nullptr) coefficients.mark_used("cost.step.");
  const auto cost_per_hour = [&](double price, double watts) {
    return price / (coefficients.get(kYears, basis) * kHoursPerYear) +
           watts / 1000 * coefficients.get(kPue, basis) * coefficients.get(kEnergyPrice, basis);
  };
  std::string why_unused = "no training job or trace ran to its end";
  for (const std::string& name : appraisal.settings.names_in("traffic")) {
    const std::string prefix = "traffic." + name + ".";
    const std::optional<double> step_ns = step_ns_of(appraisal.metrics, prefix);
    if (!step_ns) continue;
    const double gpu_hours =
        appraisal.metrics.at(prefix + job_gpus_metric().name()) * *step_ns / kNanosecondsPerHour;
    const double of_fabric =
        cost_per_hour(fabric.price, fabric.watts) / appraisal.plan.topology.host_count();
    const std::optional<double> rent = gpu_cost_per_hour(appraisal.settings, name);
    const double of_gpu = rent ? *rent
                               : cost_per_hour(coefficients.get(kGpuPrice, basis),
                                               coefficients.get(kGpuWatts, basis));
    appraisal.metrics.set(kStepCost, gpu_hours * (of_gpu + of_fabric), prefix);
    appraisal.metrics.set(kStepFabricCost, gpu_hours * of_fabric, prefix);
    why_unused = prefix + "cost_per_hour is all that a GPU costs";
  }
  coefficients.warn_of_unused("cost.step.", why_unused, appraisal.findings);
  return basis;
}

}  // namespace weft
