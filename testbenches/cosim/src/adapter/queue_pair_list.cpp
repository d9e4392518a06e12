#include "queue_pair_list.hpp"

#include <weft/fabric/detail/device_names.hpp>

namespace weft {
namespace {

Declaration pair_key(const std::string& name, const std::string& default_text,
                     const std::string& description) {
  return declare("rtl.*.queue_pairs.*." + name, default_text, description)
      .when("rtl.*.block", {"adapter"});
}

const IntegerParameter kPairNumber =
    pair_key("number", "",
             "The number of the design's queue pair, as frames to the design carry it.")
        .between("2", "16777215");
const TextParameter kPairPeer =
    pair_key("peer", "", "The host at the other end of the queue pair, such as `host0`.");
const IntegerParameter kPeerNumber =
    pair_key("peer_number", "same",
             "The queue pair number that the design puts in its frames to the peer.")
        .between("2", "16777215")
        .or_word("same");
const IntegerParameter kFirstPsn =
    pair_key("psn", "0", "The PSN of the design's first request.").between("0", "16777215");
const IntegerParameter kPeerFirstPsn =
    pair_key("peer_psn", "0", "The PSN of the peer's first request.").between("0", "16777215");
const IntegerParameter kOwnKey =
    pair_key("key", "auto",
             "The remote key of the design's memory, which the peer's requests carry. `auto` is "
             "the key of the host that the design replaces.")
        .between("0", "4294967295")
        .or_word("auto");
const IntegerParameter kOwnAddress =
    pair_key("address", "0",
             "The address in the design's memory at which the peer's writes and reads start.")
        .between("0", "9223372036854775807");
const IntegerParameter kPeerKey =
    pair_key("peer_key", "any", "The remote key that the design's writes and reads must carry.")
        .between("0", "4294967295")
        .or_word("any");

}  // namespace

std::vector<ListedQueuePair> listed_queue_pairs(const RtlTable& table, const Topology& topology,
                                                HostId host) {
  const Settings& settings = table.settings();
  std::vector<ListedQueuePair> pairs;
  for (const std::string& place : settings.names_in(table.key("queue_pairs"))) {
    const Names names{table.name(), place};
    const auto find = [&](const IntegerParameter& parameter) -> std::optional<std::uint32_t> {
      const auto value = settings.find(parameter, names);
      return value ? std::optional(static_cast<std::uint32_t>(*value)) : std::nullopt;
    };
    ListedQueuePair pair;
    pair.number = find(kPairNumber).value();
    pair.peer_number = find(kPeerNumber).value_or(pair.number);
    pair.first_psn = find(kFirstPsn).value();
    pair.peer_first_psn = find(kPeerFirstPsn).value();
    pair.key = find(kOwnKey);
    pair.address = static_cast<std::uint64_t>(settings.get(kOwnAddress, names));
    pair.peer_key = find(kPeerKey);
    pair.peer = table.with_errors_at("queue_pairs." + place + ".peer", [&] {
      const NodeId peer = device_named(topology, settings.get(kPairPeer, names));
      if (topology.is_host(peer) && peer != host) return peer;
      throw ValueError("the design cannot be connected to " + topology.node(peer).name,
                       "name another host");
    });
    for (const ListedQueuePair& other : pairs) {
      if (other.number == pair.number)
        throw settings.error(kPairNumber, {"another queue pair has this number", "change one"},
                             names);
      if (other.peer == pair.peer && other.peer_number == pair.peer_number)
        throw settings.error(kPeerNumber,
                             {"another queue pair has this peer and number", "change one"}, names);
    }
    pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace weft
