#include <algorithm>
#include <utility>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/source.hpp>

namespace weft {
namespace {

const ChoiceParameter kPattern =
    declare("traffic.*.pattern", "permutation",
            "The kind of traffic. `flows` is a list of flows. In `incast`, hosts 1 to N send to "
            "host 0. In `permutation` and `shift`, each host sends one message and receives one. "
            "`uniform` and `poisson` send to random hosts at random times. `file` reads flows, a "
            "schedule, a workload or a trace. `bandwidth` and `latency` do what perftest does, "
            "from host 1 to host 0. The collectives do what nccl-tests does. `training` computes "
            "and all-reduces. `llm` trains a model from its shape. In `multicast`, the first rank "
            "sends to a group of all the ranks.")
        .one_from(Patterns::names);

const ChoiceParameter kTransport =
    declare("traffic.*.transport", "rc",
            "`rc` is a reliable connection. `uc` is an unreliable connection, which loses a "
            "message if it loses any of its packets. `ud` is an unreliable datagram, which has one "
            "packet and no congestion control. Ultra Ethernet has reliable unordered delivery "
            "(`rud`, which `rc` also means there), reliable ordered delivery (`rod`), idempotent "
            "delivery (`rudi`) and datagrams (`uud`).")
        .one_of({"rc", "uc", "ud", "rud", "rod", "rudi", "uud"})
        .default_when("traffic.*.pattern", "multicast", "ud");

const ChoiceParameter kOperation =
    declare("traffic.*.op", "write",
            "The operation: an RDMA write, a send, an RDMA read or an atomic. The data of a read "
            "flows from `dst` to `src`. `fetch_add` adds 1 to a counter at `dst`, and "
            "`compare_swap` tries to.")
        .one_of({"write", "send", "read", "fetch_add", "compare_swap"})
        .default_when("traffic.*.transport", "ud", "send")
        .default_when("traffic.*.transport", "uud", "send");

const SizeParameter kInline =
    declare("traffic.*.inline", "0B",
            "Messages up to this size go in their descriptors, and are not fetched.")
        .between("0B", "1KiB")
        .default_when("traffic.*.pattern", "latency", "220B")
        .unless("traffic.*.op", {"read", "fetch_add", "compare_swap"});

const IntegerParameter kSegments = declare("traffic.*.segments", "1",
                                           "The number of pieces of local memory from which each "
                                           "message is gathered, or to which a read is scattered.")
                                       .between("1", "255");

const FlagParameter kVerify = declare("traffic.*.verify", "false",
                                      "Carries real bytes from memory to memory and checks them. A "
                                      "wrong byte makes the exit status 1.")
                                  .default_when(traffic_is_atomic(), "true");

const IntegerParameter kAddresses =
    declare("traffic.*.addresses", "1",
            "The number of counters at each destination. A host's atomics go to them in turn.")
        .between("1", "1000000000")
        .when(traffic_is_atomic());

const DurationParameter kStart =
    declare("traffic.*.start", "0us",
            "When the source begins. The starts of its flows are counted from this time.")
        .between("0us", "100000s");

const IntegerParameter kPriority =
    declare("traffic.*.priority", "auto",
            "Ethernet priority or InfiniBand service level. `auto` is a flow file's own, or else "
            "the first of `switch.pfc.priorities`, or level 0.")
        .between("0", "15")
        .or_word("auto");

const Condition kHasDscp = Condition{"fabric.protocol", {"roce", "ultra_ethernet"}}.because(
    "only an IP header has a DSCP");

const IntegerParameter kDscp = declare("traffic.*.dscp", "none",
                                       "The traffic's DSCP, as an alternative to `priority`. "
                                       "`link.qos.dscp_map` maps it to a priority.")
                                   .between("0", "63")
                                   .or_word("none")
                                   .when(kHasDscp)
                                   .when("traffic.*.priority", {"auto"});

const IntegerListParameter kDscpMap =
    declare("link.qos.dscp_map", "auto",
            "The priority for each of the 64 values of a traffic's `dscp`. `auto` is the value "
            "divided by 8, rounded down.")
        .between("0", "7")
        .or_word("auto")
        .when(kHasDscp);

Priority priority_of_dscp(const Settings& settings, std::int64_t dscp) {
  const auto map = settings.find(kDscpMap);
  if (!map) return static_cast<Priority>(dscp / 8);
  if (map->size() == 64) return static_cast<Priority>((*map)[dscp]);
  throw settings.error(kDscpMap, {"the list has " + counted(static_cast<std::int64_t>(map->size()),
                                                            "priority", "priorities"),
                                  "give one for each of the 64 code points"});
}

constexpr std::size_t kMaxSources = 10'000;

std::pair<ServiceType, DeliveryMode> service_named(const std::string& name) {
  static const std::map<std::string, std::pair<ServiceType, DeliveryMode>> kServices{
      {"rc", {ServiceType::kReliable, DeliveryMode::kUsual}},
      {"uc", {ServiceType::kUnreliable, DeliveryMode::kUsual}},
      {"ud", {ServiceType::kDatagram, DeliveryMode::kUsual}},
      {"rud", {ServiceType::kReliable, DeliveryMode::kUnordered}},
      {"rod", {ServiceType::kReliable, DeliveryMode::kOrdered}},
      {"rudi", {ServiceType::kReliable, DeliveryMode::kIdempotent}},
      {"uud", {ServiceType::kDatagram, DeliveryMode::kUnordered}}};
  return kServices.at(name);
}

Message read_prototype(const Settings& settings, const Names& names, std::size_t group) {
  Message message;
  message.start_ps = settings.get(kStart, names);
  const std::string operation = settings.get(kOperation, names);
  message.operation = operation == "write"  ? Operation::kWrite
                      : operation == "send" ? Operation::kSend
                                            : Operation::kRead;
  if (operation == "fetch_add") message.atomic = AtomicKind::kFetchAdd;
  if (operation == "compare_swap") message.atomic = AtomicKind::kCompareSwap;
  message.counters = static_cast<std::uint32_t>(settings.get(kAddresses, names));
  std::tie(message.transport, message.mode) = service_named(settings.get(kTransport, names));
  message.inline_limit_bytes = static_cast<std::uint16_t>(settings.get(kInline, names));
  message.segments = static_cast<std::uint8_t>(settings.get(kSegments, names));
  message.verifies = settings.get(kVerify, names);
  if (const auto priority = settings.find(kPriority, names)) {
    message.priority = static_cast<Priority>(*priority);
  }
  if (const auto dscp = settings.find(kDscp, names))
    message.priority = priority_of_dscp(settings, *dscp);
  message.group = static_cast<std::uint16_t>(group);
  return message;
}

}  // namespace

std::string Source::description() const {
  const auto count = message_count();
  return count ? counted(*count, "flow") : "until the stop time";
}

std::vector<NamedSource> make_sources(const Settings& settings, const TrafficContext& fabric) {
  std::vector<NamedSource> sources;
  for (const std::string& name : settings.names_in("traffic")) {
    const std::string table = "traffic." + name;
    SourceContext context{settings,
                          fabric,
                          {name},
                          read_prototype(settings, {name}, sources.size()),
                          Random(fabric.seed, table)};
    try {
      if (sources.size() == kMaxSources) throw ValueError("too many sources", "use at most 10,000");
      sources.push_back({name, Patterns::find(settings.get(kPattern, {name}))(context)});
    } catch (const ValueError& error) {
      throw settings.error(table, error);
    }
  }
  return sources;
}

Condition traffic_is_atomic() { return {"traffic.*.op", {"fetch_add", "compare_swap"}}; }

Picoseconds start_of_source(const Settings& settings, const std::string& name) {
  return settings.get(kStart, {name});
}

bool source_verifies(const Settings& settings, const std::string& name) {
  return settings.get(kVerify, {name});
}

ListSource::ListSource(std::vector<Message> messages) : messages_(std::move(messages)) {
  std::stable_sort(messages_.begin(), messages_.end(),
                   [](const Message& a, const Message& b) { return a.start_ps < b.start_ps; });
}

bool ListSource::forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const {
  if (couples_hosts()) return false;  // a derived class's answers cannot be foreseen
  for (const Message& message : messages_) note(Demand::of(message));
  return true;
}

std::optional<Message> ListSource::next() {
  if (position_ == messages_.size()) return std::nullopt;
  return messages_[position_++];
}

}  // namespace weft
