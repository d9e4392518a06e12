#pragma once

#include <weft/base/text_file.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {

/// Reads the topology format of the ns-3 RDMA simulators:
///
///     nodes switches links
///     the number of each switch
///     a b rate delay error_rate        (a row for each link)
///
/// The counts rule: whatever follows the last link is not read. Hosts and switches are each
/// numbered from 0 in the order of the file's numbers. The delay and loss of `added` come on top
/// of each link's own.
Topology read_ns3_topology(RowReader& rows, const Cable& added = {});

}  // namespace weft
