#include "load.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

const RealParameter kLoad =
    declare("traffic.*.load", "1",
            "The offered load, as a share of each host's wire rate, with headers. At a load of 1, "
            "`uniform` always has a message waiting. In `flows`, `shift`, `permutation` and "
            "`multicast`, the adapter spaces each connection's packets evenly at this rate.")
        .between("0.000001", "1")
        .default_when({"traffic.*.pattern", {"uniform", "poisson"}}, "0.5")
        .when("traffic.*.pattern",
              {"uniform", "poisson", "flows", "shift", "permutation", "multicast"});

const IntegerParameter kSenders =
    declare("traffic.*.senders", "all",
            "In `incast`, how many hosts send to host 0. In `multicast`, how many ranks send to "
            "the group, from the first rank on.")
        .between("1", "262143")
        .or_word("all")
        .default_when("traffic.*.pattern", "multicast", "1")
        .when("traffic.*.pattern", {"incast", "multicast"});

}  // namespace

std::optional<std::int64_t> senders_of(const SourceContext& context) {
  return context.settings.find(kSenders, context.names);
}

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
