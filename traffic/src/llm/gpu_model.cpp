#include "gpu_model.hpp"

#include <cmath>

#include "llm_keys.hpp"

namespace weft {
namespace {

const RealParameter kGpuTflops =
    llm_key("gpu.tflops", "989",
            "A GPU's peak rate, in TFLOP/s. The defaults are for dense 16-bit products. Without a "
            "`server.preset`, the default is an H100's.")
        .between("0.000001", "1000000000")
        .default_when("server.preset", "a100", "312")
        .default_when("server.preset", "b200", "2250")
        .default_when("server.preset", "gb200", "2500");
const RealParameter kGpuEfficiency =
    llm_key("gpu.efficiency", "0.65",
            "The share of the peak rate that a GPU's matrix products reach.")
        .between("0.001", "1");
const RateParameter kGpuMemoryRate =
    llm_key("gpu.memory_rate", "26.8Tbps",
            "The bandwidth of a GPU's memory. It sets the time of norms, activation functions, "
            "softmax and the optimizer. With `none` they take no time.")
        .between("1Gbps", "100000Tbps")
        .or_word("none")
        .default_when("server.preset", "a100", "16.312Tbps")
        .default_when("server.preset", "b200", "64Tbps")
        .default_when("server.preset", "gb200", "64Tbps");
const FlagParameter kFlashAttention =
    llm_key("flash_attention", "true",
            "Attention is one kernel, so its scores are never written to memory.")
        .unless("traffic.*.gpu.memory_rate", {"none"});
const ChoiceParameter kRecompute =
    llm_key("recompute", "none",
            "What a layer's backward pass computes again. `selective` repeats attention's scores, "
            "and `full` repeats the whole forward pass with its collectives.")
        .one_of({"none", "selective", "full"});
const SizeParameter kElementSize =
    llm_key("element", "2B", "The size of an activation or a weight.").between("1B", "8B");
const SizeParameter kGradientSize =
    llm_key("gradient_element", "2B", "The size of a weight's gradient.").between("1B", "8B");

}  // namespace

GpuModel::GpuModel(const SourceContext& context)
    : peak_flops(1e12 * context.settings.get(kGpuTflops, context.names)),
      efficiency(context.settings.get(kGpuEfficiency, context.names)),
      memory_rate(context.settings.find(kGpuMemoryRate, context.names)),
      fuses_attention(context.settings.get(kFlashAttention, context.names)),
      element_bytes(static_cast<double>(context.settings.get(kElementSize, context.names))),
      gradient_bytes(static_cast<double>(context.settings.get(kGradientSize, context.names))) {
  if (const std::string mode = context.settings.get(kRecompute, context.names); mode != "none")
    recomputation = mode == "full" ? Recomputation::kFull : Recomputation::kSelective;
}

Picoseconds GpuModel::time_of(const GpuWork& work) const {
  double seconds = work.operations / (peak_flops * efficiency);
  if (memory_rate) seconds += 8 * work.memory_bytes / static_cast<double>(*memory_rate);
  if (seconds > 100'000)
    throw ValueError("one layer would compute for more than 100,000 seconds",
                     "use a smaller model, or raise gpu.tflops");
  return std::llround(seconds * kSecond);
}

}  // namespace weft
