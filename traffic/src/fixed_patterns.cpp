// The patterns whose messages are all known at the start.

#include <numeric>

#include <fmt/format.h>

#include <weft/traffic/detail/listed_flows.hpp>

#include "load.hpp"
#include "message_size.hpp"
#include "repeated_atomics.hpp"

namespace weft {
namespace {

const IntegerParameter kOffset =
    declare("traffic.*.offset", "1", "Host n sends to host n + offset, modulo the number of hosts.")
        .between("-262143", "262143")
        .when("traffic.*.pattern", {"shift"});

Declaration flow_key(const std::string& name, const std::string& default_text,
                     const std::string& description) {
  return declare("traffic.*.flows.*." + name, default_text, description)
      .when("traffic.*.pattern", {"flows"});
}

const IntegerParameter kFlowSource =
    flow_key("src", "", "The sending host.").between("0", "262143");
const IntegerParameter kFlowDestination =
    flow_key("dst", "", "The receiving host.").between("0", "262143");
const SizeParameter kFlowSize = flow_key("size", "1MiB", "Bytes in the flow.")
                                    .between("1B", "16TiB")
                                    .default_when(traffic_is_atomic(), "8B");
const DurationParameter kFlowStart =
    flow_key("start", "0us", "When the flow starts.").between("0us", "100000s");
const RateParameter kFlowPace = flow_key("pace", "none",
                                         "The maximum rate at which the flow's queue pair sends on "
                                         "the wire. It takes the place of the traffic's `load`.")
                                    .between("1bps", "100Tbps")
                                    .or_word("none");
const IntegerParameter kFlowChannel =
    flow_key("channel", "none",
             "Flows that have the same hosts and the same channel go in turn through one queue "
             "pair. That queue pair has the pace and the identity of the first flow.")
        .between("0", "4294967295")
        .or_word("none");
const IntegerParameter kFlowIdentity =
    flow_key("identity", "auto",
             "The number from which the flow's entropy is drawn, and so its path. `weft zoom` "
             "gives each flow the identity that it had in the original run.")
        .between("-9223372036854775807", "9223372036854775807")
        .or_word("auto");

/// Makes a source with one message from each host, except a host that is its own destination.
std::unique_ptr<Source> one_message_each(const SourceContext& context,
                                         const std::vector<HostId>& destinations) {
  std::vector<Message> messages;
  Message message = sized_prototype(context);
  for (message.source = 0; message.source < destinations.size(); ++message.source) {
    message.destination = destinations[message.source];
    if (message.destination == message.source) continue;
    context.fabric.check(message);
    messages.push_back(paced(message, context));
  }
  if (auto repeated = repeat_atomics(context, messages)) return repeated;
  return std::make_unique<ListSource>(std::move(messages));
}

const Patterns::Shipped kFlows("flows", [](SourceContext& context) -> std::unique_ptr<Source> {
  const Settings& settings = context.settings;
  const std::string list = Settings::fill_names("traffic.*.flows", context.names);
  std::vector<Message> messages;
  for (const std::string& number : settings.names_in(list)) {
    const Names names{context.names.front(), number};
    Message message = context.prototype;
    message.source = static_cast<HostId>(settings.get(kFlowSource, names));
    message.destination = static_cast<HostId>(settings.get(kFlowDestination, names));
    message.bytes = settings.get(kFlowSize, names);
    message.start_ps += settings.get(kFlowStart, names);
    try {
      context.fabric.check(message);
    } catch (const ValueError& error) {
      throw settings.error(fmt::format("{}.{}", list, number), error);
    }
    message.pace = settings.find(kFlowPace, names).value_or(paced(message, context).pace);
    const auto channel = settings.find(kFlowChannel, names);
    message.shares_queue_pair = channel.has_value();
    message.channel = static_cast<std::uint32_t>(channel.value_or(0));
    message.tag = static_cast<FlowIdentity>(settings.find(kFlowIdentity, names).value_or(0));
    messages.push_back(message);
  }
  if (messages.empty()) {
    throw ValueError("there are no flows", R"(add flows = [{ src = 1, dst = 0, size = "1MB" }])");
  }
  if (auto repeated = repeat_atomics(context, messages)) return repeated;
  return std::make_unique<ListedFlows>(std::move(messages));
});

const Patterns::Shipped kIncast("incast", [](SourceContext& context) {
  const std::int64_t others = context.fabric.host_count() - 1;
  const std::int64_t senders = senders_of(context).value_or(others);
  if (senders > others) {
    throw context.settings.error(
        "traffic." + context.names.front() + ".senders",
        {fmt::format("{} senders and a receiver need {} hosts, and the fabric has {}", senders,
                     senders + 1, others + 1),
         fmt::format("use at most {}, or add hosts", others)});
  }
  return one_message_each(context, std::vector<HostId>(static_cast<std::size_t>(senders) + 1, 0));
});

/// It shuffles until no host is its own destination. That takes e, about 2.7, tries on average.
const Patterns::Shipped kPermutation("permutation", [](SourceContext& context) {
  std::vector<HostId> destinations(context.fabric.host_count());
  std::iota(destinations.begin(), destinations.end(), 0);
  for (bool has_fixed_point = true; has_fixed_point;) {
    has_fixed_point = false;
    for (std::size_t host = destinations.size(); host-- > 0;) {
      std::swap(destinations[host], destinations[context.random.below(host + 1)]);
      has_fixed_point = has_fixed_point || destinations[host] == host;
    }
  }
  return one_message_each(context, destinations);
});

const Patterns::Shipped kShift("shift", [](SourceContext& context) {
  const std::int64_t hosts = context.fabric.host_count();
  const std::int64_t offset = context.settings.get(kOffset, context.names) % hosts + hosts;
  if (offset == hosts) {
    throw context.settings.error(kOffset,
                                 {"every host would send to itself",
                                  fmt::format("use an offset that is no multiple of {}", hosts)},
                                 context.names);
  }
  std::vector<HostId> destinations;
  for (std::int64_t host = 0; host < hosts; ++host) {
    destinations.push_back(static_cast<HostId>((host + offset) % hosts));
  }
  return one_message_each(context, destinations);
});

}  // namespace

}  // namespace weft
