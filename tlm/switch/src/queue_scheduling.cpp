#include "queue_scheduling.hpp"

#include "class_tables.hpp"

namespace weft {
namespace {

const IntegerParameter kLevel =
    class_key("level",
              "The queue's scheduling level. A higher level sends first, and the queues of one "
              "level share the link by weight. `link.qos.strict` puts each priority n that it "
              "lists on level n + 1, and the other priorities on level 0.")
        .between("0", "8")
        .when("link.scheduler", {"weighted"});

const IntegerParameter kWeight =
    class_key("weight", "Overrides the priority's entry in `link.qos.weights`.")
        .between("1", "1000")
        .when("link.scheduler", {"weighted"});

Declaration bit_rate(const std::string& name, const std::string& description) {
  return class_key(name, description).between("1Kbps", "6.4Tbps").one_of({"none", kInherit});
}

Declaration packet_rate(const std::string& name, const std::string& bit_rate_name) {
  return class_key(name, "An alternative to `" + bit_rate_name + "`, in packets per second.")
      .between("1", "10000000000");
}

const RateParameter kMinRate =
    bit_rate("min_rate",
             "The queue's guaranteed rate. While it has sent less than this, it goes before all "
             "other queues. Rates count frames, without their preamble and gap.");
const RateParameter kMaxRate = bit_rate(
    "max_rate", "The queue's maximum rate. The queue waits if it would otherwise send faster.");
const RateParameter kPortMaxRate =
    bit_rate("port_max_rate", "The maximum rate of all of a port's queues together.");
const IntegerParameter kMinPacketRate = packet_rate("min_packet_rate", "min_rate");
const IntegerParameter kMaxPacketRate = packet_rate("max_packet_rate", "max_rate");

const SizeParameter kBurst =
    class_key("burst",
              "How much a queue may send at once after it has been idle, regardless of its rates. "
              "It is 16 KiB unless it is set, and is never less than one packet.")
        .between("1B", "1GiB");
const SizeParameter kPortBurst =
    class_key("port_burst", "The burst that `port_max_rate` allows, as `burst` is for a queue.")
        .between("1B", "1GiB");

void refine_rate(MeterRate& rate, const Settings& settings, const Names& names,
                 const RateParameter& bits, const IntegerParameter* packets = nullptr) {
  const bool has_bits = settings.text(bits, names) != kInherit;
  if (has_bits) rate = {settings.find(bits, names).value_or(0)};
  const auto per_second = packets != nullptr ? settings.find(*packets, names) : std::nullopt;
  if (!per_second) return;
  if (has_bits && rate)
    throw settings.error(*packets, {"the class has this rate in bits too", "remove one"}, names);
  rate = {0, *per_second};
}

}  // namespace

ByPort<QosConfig> read_queue_scheduling(const Settings& settings, const QosConfig& of_link) {
  const auto refine = [&](QosConfig& qos, Lane priority, const Names& names) {
    settings.refine(qos.given_level[priority], kLevel, names);
    if (const auto weight = settings.find(kWeight, names))
      qos.quantum_bytes[priority] = *weight * kQuantumBytes;
    Shaping& shaping = qos.lane_shaping[priority];
    refine_rate(shaping.min, settings, names, kMinRate, &kMinPacketRate);
    refine_rate(shaping.max, settings, names, kMaxRate, &kMaxPacketRate);
    settings.refine(shaping.burst_bytes, kBurst, names);
    refine_rate(qos.port_shaping.max, settings, names, kPortMaxRate);
    settings.refine(qos.port_shaping.burst_bytes, kPortBurst, names);
  };
  const auto check = [&](const QosConfig& qos, Lane priority, const Names& names) {
    const auto& [min, max, burst_bytes] = qos.lane_shaping[priority];
    for (const auto& [key, has_rate] :
         {std::pair(&kBurst, min || max), {&kPortBurst, static_cast<bool>(qos.port_shaping.max)}}) {
      if (!has_rate && settings.is_changed(Settings::fill_names(key->declaration().key, names)))
        throw settings.error(
            *key,
            {"the class has no rate for it, so this has no effect", "give a rate, or remove it"},
            names);
    }
    if ((max.bits == 0 || min.bits <= max.bits) &&
        (max.packets_per_second == 0 || min.packets_per_second <= max.packets_per_second))
      return;
    throw settings.error(kMinRate, {"the minimum rate is above the maximum rate", "lower it"},
                         names);
  };
  return ClassTables(settings).resolve(of_link, refine, check);
}

}  // namespace weft
