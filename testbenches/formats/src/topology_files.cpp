#include <cctype>

#include <weft/base/detail/text.hpp>
#include <weft/formats/detail/topology_files.hpp>

#include "infiniband_dumps.hpp"

namespace weft {
namespace {

const PathParameter kFile =
    declare("fabric.file", "", "The topology file.").when("fabric.topology", {"file"});

const PathParameter kOtherDump =
    declare("fabric.dump.*.file", "",
            "The dump of another InfiniBand subnet. It is joined to the other dumps at the routers "
            "that have the same GUID in both. Its hosts are numbered after those of `fabric.file`, "
            "in the order of the tables' names.")
        .when("fabric.topology", {"file"});

const ChoiceParameter kFormat =
    declare("fabric.format", "auto",
            "The file's format. `auto` detects it from the first word. `ns3` also reads SimAI's "
            "files, and `ibnetdiscover` also reads those of ibsim and `iblinkinfo`.")
        .one_of({"auto", "ns3", "ibnetdiscover", "htsim"})
        .when("fabric.topology", {"file"});

std::string format_of(const std::string& word) {
  if (starts_with(word, "0x")) return "ibnetdiscover";  // `iblinkinfo -l` starts with a GUID
  if (word.empty() || std::isdigit(static_cast<unsigned char>(word.front())) != 0) return "ns3";
  return word == "nodes" || word == "tiers" || word == "podsize" ? "htsim" : "ibnetdiscover";
}

Topology read_dumps(const Settings& settings, RowReader& first, const CableMaker& make_cable) {
  const std::int64_t gpus = Servers::gpus_in(settings).value_or(1);
  std::vector<InfinibandDump> dumps;
  dumps.push_back(InfinibandDump::read(first, make_cable, gpus));
  for (const std::string& name : settings.names_in("fabric.dump")) {
    RowReader rows = open_rows(settings, kOtherDump, {name});
    dumps.push_back(InfinibandDump::read(rows, make_cable, gpus));
  }
  return join_dumps(std::move(dumps));
}

Topology read_topology(const Settings& settings) {
  RowReader rows = open_rows(settings, kFile);
  const std::string format =
      settings.get(kFormat) == "auto" ? format_of(rows.peek_word()) : settings.get(kFormat);
  std::map<std::pair<std::optional<BitsPerSecond>, std::optional<Picoseconds>>, Cable> made;
  const CableMaker make_cable = [&](auto rate, auto delay_ps) {
    const auto [entry, is_new] = made.try_emplace({rate, delay_ps});
    return is_new ? entry->second = Cable::from(settings, rate, delay_ps) : entry->second;
  };
  if (format == "ibnetdiscover") return read_dumps(settings, rows, make_cable);
  if (const Names others = settings.names_in("fabric.dump"); !others.empty()) {
    throw settings.error(kOtherDump,
                         {"only InfiniBand dumps can be joined, and fabric.file is none",
                          "give the output of ibnetdiscover there too"},
                         {others.front()});
  }
  if (format == "ns3") return read_ns3_topology(rows, make_cable);
  return read_htsim_topology(
      rows, make_cable,
      settings.is_given("switch.buffer.size") || settings.is_given("switch.buffer.egress_limit"));
}

const Topologies::Shipped kFromFile("file", [](const Settings& settings) {
  Topology topology = read_topology(settings);
  topology.file = settings.get(kFile);
  return topology;
});

}  // namespace
}  // namespace weft
