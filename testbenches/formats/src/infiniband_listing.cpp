#include "infiniband_listing.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/topology.hpp>

#include "infiniband_words.hpp"
#include "link_info.hpp"

namespace weft {
namespace {

/// Each switch may have an aggregation node.
constexpr Limit kNodeLimit{"the file", kMaxHosts + 2 * kMaxSwitches, "nodes", "make it smaller"};
constexpr Limit kPortLimit{"the file", 2 * kMaxLinks, "linked ports", "make it smaller"};

/// Returns the text between the next pair of delimiters, and advances `text` past them.
std::string take_between(std::string_view& text, char open, char close) {
  const auto first = text.find(open);
  const auto last = first == std::string_view::npos ? first : text.find(close, first + 1);
  if (last == std::string_view::npos) {
    throw ValueError(fmt::format("the line lacks a {}...{} field", open, close),
                     R"(write Switch 8 "id", or [1] "peer"[1])");
  }
  std::string inside(text.substr(first + 1, last - first - 1));
  text.remove_prefix(last + 1);
  return inside;
}

/// Returns the GUID in an id such as a dump's "S-0002c90300a1b2c0", or 0. An ibsim file may have
/// any ids.
std::uint64_t guid_in_id(const std::string& id) {
  const bool has_guid = id.size() == 18 && id[1] == '-' &&
                        lowercase(id).find_first_not_of("0123456789abcdef", 2) == std::string::npos;
  return has_guid ? parse_hexadecimal("0x" + id.substr(2)) : 0;
}

std::optional<InfinibandListing::Kind> node_kind_of(const std::string& word) {
  if (word == "ca" || word == "hca") return InfinibandListing::Kind::kAdapter;
  if (word == "switch" || word == "sw") return InfinibandListing::Kind::kSwitch;
  if (word == "rt") return InfinibandListing::Kind::kRouter;
  return std::nullopt;
}

/// Refuses Slurm's topology.conf, which users may try because it also describes a cluster's
/// network. `first` is a line's first word, in lower case.
void refuse_slurm(const std::string& first) {
  const std::string remedy = "run ibnetdiscover on a host of the fabric, and give its output";
  const std::string key = first.substr(0, first.find('='));
  if (key == "switchname" || key == "blockname" || key == "blocksizes")
    throw ValueError("this is Slurm's topology.conf, which does not list the links", remedy);
}

class ListingReader {
 public:
  using Link = InfinibandListing::Link;
  using Node = InfinibandListing::Node;

  explicit ListingReader(InfinibandListing& listing) : listing_(listing) {}

  void read_line(const RowReader& rows) {
    line_ = rows.origin().line;
    const std::string_view line = rows.line();
    const std::vector<std::string>& words = rows.fields();
    const std::string first = lowercase(words.front());
    refuse_slurm(first);
    // A terminal may lose the tab in "Switch<tab>36".
    const std::string keyword = first.substr(0, first.find_first_of("0123456789\""));
    const auto kind = node_kind_of(keyword);
    if (kind && words.size() > 3 && words[2].front() != '"' &&
        starts_with(lowercase(words[3]), "0x")) {
      read_listed_port(line, words, *kind);
    } else if (first == "include" || first == "do") {
      throw ValueError("Weft follows no " + first + " line",
                       "put the nodes themselves in the file");
    } else if (first == "non-chassis" || first == "chassis") {
      return;  // the headings of ibnetdiscover -g
    } else if (const auto equals = first.find('='); equals < first.find_first_of("[\"")) {
      default_speed_.read_default(first.substr(0, equals), first.substr(equals + 1));
    } else if (keyword != "[" && is_terminal_text(line)) {
      listing_.terminal_lines.add(line_);
      // The line could be a damaged header, whose ports must not be given to the previous node.
      is_in_record_ = false;
    } else if (kind) {
      read_header(trim(line).substr(keyword.size()), *kind);
    } else if (first.front() == '[') {
      read_port(line);
    } else {
      throw ValueError(excerpt(words.front()) + " begins no line of a known topology format",
                       "give an ns-3, ibnetdiscover, iblinkinfo, ibsim or htsim file");
    }
  }

 private:
  /// Defines a node unless it is known already. A port listing names each node many times.
  void mention(const std::string& guid, const std::string& label, InfinibandListing::Kind kind) {
    if (listing_.places.count(guid) == 0)
      listing_.define({guid, label, kind, line_}).guid = parse_hexadecimal(guid);
  }

  /// Reads a node's header. `rest` follows the keyword, and has the number of ports, the id, and
  /// perhaps a description.
  void read_header(std::string_view rest, InfinibandListing::Kind kind) {
    const std::string_view count = trim(rest.substr(0, rest.find('"')));
    const std::string id = take_between(rest, '"', '"');
    const bool has_label = std::count(rest.begin(), rest.end(), '"') >= 2;
    record_id_ = id;
    is_in_record_ = true;
    // If dumps are concatenated, each lists the ports that a router has in that dump's subnet.
    if (const auto known = listing_.places.find(id); kind == InfinibandListing::Kind::kRouter &&
                                                     known != listing_.places.end() &&
                                                     listing_.nodes[known->second].kind == kind)
      return;
    Node& node = listing_.define({id, has_label ? take_between(rest, '"', '"') : "", kind, line_});
    if (!count.empty()) node.port_count = parse_integer(count);
    node.guid = guid_in_id(id);
  }

  void read_port(std::string_view line) {
    if (!is_in_record_)
      throw ValueError("a port comes before any node", "put a Switch or Ca line first");
    const int port = parse_port(take_between(line, '[', ']'));
    const std::string peer = take_between(line, '"', '"');
    Link link{peer, parse_port(take_between(line, '[', ']')), default_speed_, line_};
    link.speed.read_port_line(line);
    listing_.add_link(record_id_, port, link);
  }

  /// Reads a line of a port listing: "CA lid port guid width speed - SW lid port guid ( 'name' -
  /// 'name' )". A port with no peer has only 'name' after the speed.
  void read_listed_port(std::string_view line, const std::vector<std::string>& words,
                        InfinibandListing::Kind kind) {
    if (words.size() > 6 && words[6].front() == '\'') return;
    const auto peer_kind = node_kind_of(words.size() < 11 ? "" : lowercase(words[7]));
    if (!peer_kind || words[6] != "-") {
      throw ValueError("the port has neither a whole peer nor only a name",
                       "after the speed, write - and the peer's kind, LID, port and GUID");
    }
    const std::string label = take_between(line, '\'', '\'');
    Link link{lowercase(words[10]), parse_port(words[9]), {}, line_};
    link.speed.read_name(words[4] + words[5]);
    mention(link.peer, take_between(line, '\'', '\''), *peer_kind);
    mention(lowercase(words[3]), label, kind);
    listing_.add_link(lowercase(words[3]), parse_port(words[2]), link);
  }

  InfinibandListing& listing_;
  PortSpeed default_speed_;
  int line_ = 0;
  bool is_in_record_ = false;
  std::string record_id_;
};

}  // namespace

InfinibandListing InfinibandListing::read(RowReader& rows) {
  InfinibandListing listing;
  ListingReader reader(listing);
  LinkInfoReader link_info;
  try {
    while (rows.next()) {
      if (!listing.nodes.empty() || !link_info.read_line(rows.line(), rows.origin().line))
        reader.read_line(rows);
      if (!listing.nodes.empty() && !link_info.is_empty())
        throw ValueError("this line is not iblinkinfo's, as those before it are",
                         "give the output of one tool");
    }
  } catch (const ValueError& error) {
    throw error.at(rows.origin());
  }
  link_info.add_to(listing, rows.origin().source);
  return listing;
}

InfinibandListing::Node& InfinibandListing::define(Node node) {
  if (!places.emplace(node.id, nodes.size()).second)
    throw ValueError(excerpt(node.id) + " is defined twice", "give each node its own id");
  check_size(nodes.size() + 1, linked_ports_);
  return nodes.emplace_back(std::move(node));
}

void InfinibandListing::add_link(const std::string& id, int port, const Link& link) {
  check_size(nodes.size(), ++linked_ports_);
  if (!nodes[places.at(id)].links.emplace(port, link).second)
    throw ValueError(fmt::format("port {} is listed twice", port), "list it once");
}

void InfinibandListing::check_size(std::size_t node_count, std::size_t linked_ports) {
  kNodeLimit.check(static_cast<std::int64_t>(node_count));
  kPortLimit.check(static_cast<std::int64_t>(linked_ports));
}

}  // namespace weft
