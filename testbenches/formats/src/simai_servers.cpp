#include "simai_servers.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/error.hpp>

namespace weft {
namespace {

constexpr BitsPerSecond kFastestNvlink = 1'000'000 * kGbps;

}  // namespace

void SimaiServers::add_link(HostId gpu, std::int64_t nvswitch, BitsPerSecond rate,
                            Picoseconds delay_ps) {
  const HostId server = gpu / gpus_per_server_;
  if (server_of_nvswitch_.try_emplace(nvswitch, server).first->second != server) {
    throw ValueError(fmt::format("NVSwitch {} joins GPUs of two servers", nvswitch),
                     "correct the link, or the header's GPUs a server");
  }
  if (gpus_[gpu].rate + rate > kFastestNvlink)
    throw ValueError(fmt::format("GPU {}'s NVLinks add up to over 1000Tbps", gpu), "use less");
  gpus_[gpu] = {gpus_[gpu].rate + rate, std::max(gpus_[gpu].delay_ps, delay_ps)};
}

Servers SimaiServers::servers() const {
  const Gpu& first = gpus_.front();
  for (HostId gpu = 0; gpu < gpus_.size(); ++gpu) {
    if (gpus_[gpu].rate == first.rate && gpus_[gpu].delay_ps == first.delay_ps) continue;
    throw ValueError(fmt::format("GPU {}'s NVLink differs from GPU 0's", gpu),
                     "give every GPU the same rate and delay to its NVSwitches");
  }
  return first.rate == 0 ? Servers{} : Servers{{gpus_per_server_, first.rate, 2 * first.delay_ps}};
}

}  // namespace weft
