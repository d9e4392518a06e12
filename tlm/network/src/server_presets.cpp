// The values of `server.preset`. They set both the fabric's keys and NCCL's keys, so they are in
// the first layer that has both.

#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/fabric_plan.hpp>

namespace weft {
namespace {

PresetValue fitted(const std::string& key, const std::string& text) {
  return {key, text, "the sweeps of docs/reference/validation.md", true};
}

Preset server(const std::string& name, const std::string& description,
              std::vector<PresetValue> values) {
  values.push_back({"server.nvlink.latency", "500ns"});
  return {"server.preset", name, description, std::move(values), true};
}

const PresetEntry kA100(server("a100", "Eight NVIDIA A100s, with 300 GB/s of NVLink each way.",
                               {{"server.nvlink.chassis", "8", "the HGX board"},
                                {"server.nvlink.rate", "1880Gbps",
                                 "nccl-tests' plateau of 235 GB/s", true},
                                fitted("nccl.ll128.channel_rate", "80Gbps"),
                                fitted("nccl.simple.channel_rate", "130Gbps"),
                                {"nccl.generation", "ampere", "NCCL's tuning"}}));

const PresetEntry kH100(server(
    "h100",
    "Eight NVIDIA H100s or H200s, with 450 GB/s of NVLink each way. With `server.gpus` up to "
    "256 it is the NVLink Switch System.",
    {{"server.nvlink.chassis", "8", "the HGX board"},
     {"server.nvlink.taper", "2", "72 of a chassis' 144 links leave it"},
     fitted("server.nvlink.rate", "2880Gbps"),
     fitted("server.nvlink.reduction_rate", "2420Gbps"),
     fitted("nccl.ll.channel_rate", "44Gbps"),
     fitted("nccl.ll.nvlink_hop", "0ns"),
     {"nccl.generation", "hopper", "NCCL's tuning"}}));

const PresetEntry kB200(server("b200", "Eight NVIDIA B200s, with 900 GB/s of NVLink each way.",
                               {{"server.nvlink.chassis", "8", "the HGX board"},
                                fitted("server.nvlink.rate", "5440Gbps"),
                                fitted("server.nvlink.reduction_rate", "3700Gbps"),
                                {"nccl.generation", "blackwell", "NCCL's tuning"},
                                {"nccl.server_channels", "32", "NCCL's search"},
                                {"nccl.nvls_channels", "24", "NCCL's source"}}));

const PresetEntry kGb200(server("gb200",
                                "An NVL72 rack of NVIDIA GB200s or GB300s: one tier of switches, "
                                "and 900 GB/s of NVLink each way.",
                                {{"server.gpus", "72", "NVIDIA's NVLink page"},
                                 fitted("server.nvlink.rate", "5440Gbps"),
                                 fitted("server.nvlink.reduction_rate", "3700Gbps"),
                                 {"nccl.generation", "blackwell", "NCCL's tuning"},
                                 {"nccl.server_channels", "32", "NCCL's search"},
                                 {"nccl.nvls_channels", "32", "NCCL's source"},
                                 fitted("nccl.ll.nvlink_hop", "1.1us"),
                                 fitted("nccl.ll128.nvlink_fence", "3us"),
                                 fitted("nccl.nvls_barrier", "18us")}));

/// A preset's `server.gpus` shrinks to fit a fabric of fewer hosts. The warning is the same whether
/// or not the scenario repeats the preset's value, because a resolved scenario always repeats it.
const PlanAmendments::Shipped kShrunkDomainWarning("server.gpus", [](const Settings& settings,
                                                                     FabricPlan& plan) {
  const std::int64_t gpus = plan.topology.servers.gpus;
  if (settings.text("server.gpus") == "auto" || Servers::gpus_in(settings) <= gpus) return;
  plan.findings.push_back(
      {"warning", "server.gpus",
       fmt::format("it is {}, but the fabric has only {}, so the NVLink domain has {}",
                   settings.text("server.gpus"), counted(plan.topology.host_count(), "host"),
                   counted(gpus, "GPU"))});
});

}  // namespace
}  // namespace weft
