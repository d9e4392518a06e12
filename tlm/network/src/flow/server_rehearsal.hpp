#pragma once

#include <weft/network/network.hpp>
#include <weft/traffic/host_program.hpp>

namespace weft {

/// Does `StreamCarrier::rehearse`, with the packet level's own model of NVLink.
void rehearse_in_server(const NetworkContext& context, HostProgram& program);

}  // namespace weft
