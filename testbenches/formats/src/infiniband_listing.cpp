#include "infiniband_listing.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {
namespace {

/// Each switch may have an aggregation node.
constexpr Limit kNodeLimit{"the file", kMaxHosts + 2 * kMaxSwitches, "nodes", "make it smaller"};
constexpr Limit kPortLimit{"the file", 2 * kMaxLinks, "linked ports", "make it smaller"};

/// Takes what is between the next pair of delimiters off the front of `text`.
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

int parse_port(std::string_view text) {
  const std::int64_t port = parse_integer(trim(text));
  if (port < 0 || port >= kMaxPorts)
    throw ValueError(excerpt(text) + " is not a port", fmt::format("use 0 to {}", kMaxPorts - 1));
  return static_cast<int>(port);
}

std::optional<InfinibandListing::Kind> node_kind_of(const std::string& word) {
  if (word == "ca" || word == "hca") return InfinibandListing::Kind::kAdapter;
  if (word == "switch" || word == "sw") return InfinibandListing::Kind::kSwitch;
  if (word == "rt") return InfinibandListing::Kind::kRouter;
  return std::nullopt;
}

/// These files describe a cluster's network too, so people try them. `first` is the line's first
/// word, in lower case.
void refuse_other_tools(std::string_view line, const std::string& first) {
  const std::string remedy = "run ibnetdiscover on a host of the fabric, and give its output";
  const std::string_view fields = trim(line.substr(0, line.find('#')));
  const bool is_heading =
      (first == "switch" && fields.find('"') == std::string_view::npos && fields.back() == ':') ||
      first == "switch:" || first == "ca:" || first == "router:";
  const bool is_link = std::isdigit(static_cast<unsigned char>(first.front())) != 0 &&
                       line.find("==(") != std::string_view::npos;
  if (is_heading || is_link)
    throw ValueError("this is the output of iblinkinfo, which Weft does not read", remedy);
  const std::string key = first.substr(0, first.find('='));
  if (key == "switchname" || key == "blockname" || key == "blocksizes")
    throw ValueError("this is Slurm's topology.conf, which does not list the links", remedy);
}

/// True for a prompt, such as "[root@a ~]# ibnetdiscover" or "sw1 (config) #", and for what the
/// tool prints when a node does not answer.
bool is_terminal_text(std::string_view line) {
  line = trim(line);
  if (starts_with(line, "ibwarn:") || line.find("(DR path ") != std::string_view::npos) return true;
  if (line.find("ibnetdiscover") < line.find('"')) return true;
  const auto mark = line.find_first_of("$#>%\"");
  return mark != std::string_view::npos && line[mark] != '"' &&
         (mark + 1 == line.size() || line[mark + 1] == ' ');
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
    refuse_other_tools(line, first);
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
      if (listing_.terminal_lines++ == 0) listing_.first_terminal_line = line_;
      // It could be a damaged header, whose ports must not go to the node before it.
      is_in_record_ = false;
    } else if (kind) {
      read_header(trim(line).substr(keyword.size()), *kind);
    } else if (first.front() == '[') {
      read_port(line);
    } else {
      throw ValueError(excerpt(words.front()) + " begins no line of a known topology format",
                       "give an ns-3, ibnetdiscover, ibsim or htsim file");
    }
  }

 private:
  Node& add_node(Node node) {
    const auto [place, is_new] = listing_.places.emplace(node.id, listing_.nodes.size());
    if (is_new) listing_.nodes.push_back(std::move(node));
    kNodeLimit.check(static_cast<std::int64_t>(listing_.nodes.size()));
    return listing_.nodes[place->second];
  }

  /// `rest` follows the keyword: the count of ports, the id, and perhaps a description.
  void read_header(std::string_view rest, InfinibandListing::Kind kind) {
    const std::string_view count = trim(rest.substr(0, rest.find('"')));
    const std::string id = take_between(rest, '"', '"');
    if (listing_.places.count(id) != 0)
      throw ValueError(excerpt(id) + " is defined twice", "give each node its own id");
    const bool has_label = std::count(rest.begin(), rest.end(), '"') >= 2;
    Node& node = add_node({id, has_label ? take_between(rest, '"', '"') : "", kind, line_});
    if (!count.empty()) node.port_count = parse_integer(count);
    is_in_record_ = true;
  }

  void read_port(std::string_view line) {
    if (!is_in_record_)
      throw ValueError("a port comes before any node", "put a Switch or Ca line first");
    const int port = parse_port(take_between(line, '[', ']'));
    const std::string peer = take_between(line, '"', '"');
    Link link{peer, parse_port(take_between(line, '[', ']')), default_speed_, line_};
    link.speed.read_port_line(line);
    add_link(listing_.nodes.back(), port, link);
  }

  /// "CA lid port guid width speed - SW lid port guid ( 'name' - 'name' )", or with no peer,
  /// 'name'.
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
    add_node({link.peer, take_between(line, '\'', '\''), *peer_kind, line_});
    add_link(add_node({lowercase(words[3]), label, kind, line_}), parse_port(words[2]), link);
  }

  void add_link(Node& node, int port, const Link& link) {
    kPortLimit.check(++linked_ports_);
    if (!node.links.emplace(port, link).second)
      throw ValueError(fmt::format("port {} is listed twice", port), "list it once");
  }

  InfinibandListing& listing_;
  PortSpeed default_speed_;
  int line_ = 0;
  bool is_in_record_ = false;
  std::int64_t linked_ports_ = 0;
};

}  // namespace

InfinibandListing InfinibandListing::read(RowReader& rows) {
  InfinibandListing listing;
  ListingReader reader(listing);
  try {
    while (rows.next()) reader.read_line(rows);
  } catch (const ValueError& fault) {
    throw fault.at(rows.origin());
  }
  return listing;
}

}  // namespace weft
