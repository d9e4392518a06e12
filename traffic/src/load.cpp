#include "load.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

const RealParameter kLoad =
    declare("traffic.*.load", "1",
            "The share of each host's wire rate that is offered, headers included. A `uniform` "
            "load of 1 always has a message waiting. In `flows`, `shift` and `permutation`, the "
            "adapter spaces each connection's packets evenly at that rate.")
        .between("0.000001", "1")
        .default_when({"traffic.*.pattern", {"uniform", "poisson"}}, "0.5")
        .when("traffic.*.pattern", {"uniform", "poisson", "flows", "shift", "permutation"});

}  // namespace

double load_of(const SourceContext& context) { return context.settings.get(kLoad, context.names); }

Message paced(Message message, const SourceContext& context) {
  const HostId sender =
      message.operation == Operation::kRead ? message.destination : message.source;
  if (const double load = load_of(context); load < 1)
    message.pace = std::max<BitsPerSecond>(
        1, std::llround(load * static_cast<double>(context.fabric.host_rates[sender])));
  return message;
}

}  // namespace weft
