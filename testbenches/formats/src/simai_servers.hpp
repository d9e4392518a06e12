#pragma once

#include <map>

#include <weft/fabric/topology.hpp>

namespace weft {

/// Turns the links between GPUs and NVSwitches in a SimAI topology into servers.
class SimaiServers {
 public:
  SimaiServers(HostId gpus, HostId gpus_per_server)
      : gpus_per_server_(gpus_per_server), gpus_(gpus) {}

  /// These throw ValueError unless all servers are alike, and each holds consecutive GPUs.
  void add_link(HostId gpu, std::int64_t nvswitch, BitsPerSecond rate, Picoseconds delay_ps);
  Servers servers() const;

 private:
  struct Gpu {
    BitsPerSecond rate = 0;
    Picoseconds delay_ps = 0;
  };

  HostId gpus_per_server_;
  std::vector<Gpu> gpus_;
  std::map<std::int64_t, HostId> server_of_nvswitch_;
};

}  // namespace weft
