#pragma once

#include <functional>

#include <weft/base/detail/text_file.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {

/// Makes a link's cable from the rate and the delay that the file lists, if it lists them.
using CableMaker =
    std::function<Cable(std::optional<BitsPerSecond> rate, std::optional<Picoseconds> delay_ps)>;

// The readers of topology files. Each throws an InputError that names the line.

/// Reads the format of the ns-3 RDMA simulators:
///
///     nodes switches links
///     the number of each switch
///     a b rate delay error_rate        (a row for each link)
///
/// Only as many links as the first line declares are read. Hosts and switches are each numbered
/// from 0, in the order of their numbers in the file. SimAI's dialect adds NVSwitches, which become
/// the topology's servers.
Topology read_ns3_topology(RowReader& rows, const CableMaker& make_cable);

/// Reads the output of `ibnetdiscover` or `iblinkinfo`, or an ibsim net file.
///
/// Switches are numbered in the order of the file. Hosts are numbered switch by switch, or server
/// by server if a server has several GPUs. SHARP aggregation nodes are left out. Loopback cables,
/// and routers that do not join two subnets, are left out with a warning.
Topology read_infiniband_topology(RowReader& rows, const CableMaker& make_cable,
                                  std::int64_t gpus_per_server = 1);

/// Reads htsim's parameters of a fat tree. Half of a switch's latency is added to each of its
/// links. htsim's queue sizes have no counterpart in Weft, so they are refused unless
/// `sizes_buffers` says that the scenario sets the buffer size itself.
Topology read_htsim_topology(RowReader& rows, const CableMaker& make_cable,
                             bool sizes_buffers = false);

}  // namespace weft
