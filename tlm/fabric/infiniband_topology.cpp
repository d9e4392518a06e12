#include <algorithm>
#include <cctype>
#include <map>

#include <fmt/core.h>

#include <weft/base/limit.hpp>
#include <weft/base/text.hpp>
#include <weft/fabric/topology_files.hpp>

namespace weft {
namespace {

constexpr int kDefaultWidth = 4;
/// Each switch may have an aggregation node.
constexpr Limit kNodeLimit{"the file", kMostHosts + 2 * kMostSwitches, "nodes", "make it smaller"};
constexpr Limit kPortLimit{"the file", 2 * kMostLinks, "linked ports", "make it smaller"};

struct ListedLink {
  std::string peer;
  int peer_port;
  std::optional<BitsPerSecond> rate;
  int line;
};

struct ListedNode {
  std::string id;
  std::string label;
  bool is_switch;
  std::map<int, ListedLink> links{};  ///< by port

  bool is_aggregation_node() const {
    return !is_switch && lowercase(label).find("aggregation node") != std::string::npos;
  }
};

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
  if (port < 0 || port >= kMostPorts)
    throw ValueError(excerpt(text) + " is not a port", fmt::format("use 0 to {}", kMostPorts - 1));
  return static_cast<int>(port);
}

BitsPerSecond at_width(BitsPerSecond four_lane_rate, std::string_view width) {
  const std::int64_t lanes = parse_integer(width);
  if (lanes < 1 || lanes > 12) throw ValueError(excerpt(width) + " is not a width", "use 1 to 12");
  return scale(four_lane_rate, lanes, kDefaultWidth);
}

/// The rate of the first "4xQDR" or "4x QDR" in a text.
std::optional<BitsPerSecond> rate_in(std::string_view text) {
  const std::vector<std::string> words = split_words(lowercase(text));
  const auto is_speed = [](const std::string& word) { return word.find("dr") == 1; };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto x = word.find_first_not_of("0123456789");
    if (x == 0 || x > 2 || word[x] != 'x' || word.front() == '0') continue;
    std::string speed = word.substr(x + 1);
    if (speed.empty() && i + 1 < words.size() && is_speed(words[i + 1])) speed = words[i + 1];
    if (speed.empty() || std::isdigit(static_cast<unsigned char>(speed.front())) != 0) continue;
    return at_width(parse_rate(speed), word.substr(0, x));
  }
  return std::nullopt;
}

/// The width and speed follow a description in quotes, which may hold anything.
std::optional<BitsPerSecond> rate_after_description(std::string_view text) {
  const std::vector<std::string> pieces = split(text, '"');
  for (std::size_t outside = 0; outside < pieces.size(); outside += 2) {
    if (const auto rate = rate_in(pieces[outside])) return rate;
  }
  if (pieces.size() % 2 == 0) return rate_in(pieces.back());
  const std::vector<std::string> words = split_words(lowercase(pieces.back()));
  if (words.size() > 2 && words[0] == "lid" && words[2] != "lmc" && words[2].front() != '#' &&
      words[2].find('=') == std::string::npos) {
    throw ValueError(excerpt(words[2]) + " is not a width and speed", "write them as in 4xEDR");
  }
  return std::nullopt;
}

class Listing {
 public:
  Listing(std::string name, const CableMaker& make_cable)
      : name_(std::move(name)), make_cable_(make_cable) {}

  void read_line(const RowReader& rows) {
    line_ = rows.origin().line;
    const std::string_view line = rows.line();
    const std::vector<std::string>& words = rows.fields();
    const std::string first = lowercase(words.front());
    if ((first == "ca" || first == "sw") && words.size() > 3 &&
        starts_with(lowercase(words[3]), "0x")) {
      read_listed_port(line, words);
    } else if (first == "switch" || first == "ca" || first == "hca") {
      read_header(line, first == "switch");
    } else if (first.front() == '[') {
      read_port(line);
    } else if (first == "include" || first == "do") {
      throw ValueError("Weft follows no " + first + " line",
                       "put the nodes themselves in the file");
    } else if (first.find('=') == std::string::npos && first != "non-chassis" &&
               first != "chassis") {
      throw ValueError(excerpt(words.front()) + " begins no line of a known topology format",
                       "give an ns-3, ibnetdiscover, ibsim or htsim file");
    }
  }

  Topology build() {
    complete_links();
    std::vector<const ListedNode*> hosts;
    std::vector<const ListedNode*> switches;
    for (const ListedNode& node : nodes_) {
      if (!node.is_aggregation_node()) (node.is_switch ? switches : hosts).push_back(&node);
    }
    const auto place = [&](const ListedNode* host) {
      if (host->links.empty()) return std::pair(nodes_.size(), 0);
      const ListedLink& first = host->links.begin()->second;
      return std::pair(places_.at(first.peer), first.peer_port);
    };
    std::stable_sort(hosts.begin(), hosts.end(),
                     [&](auto* a, auto* b) { return place(a) < place(b); });

    Topology topology(static_cast<std::int64_t>(hosts.size()));
    topology.add_switches("switch", static_cast<std::int64_t>(switches.size()));
    hosts.insert(hosts.end(), switches.begin(), switches.end());
    std::map<std::string, NodeId> ids;
    for (const ListedNode* node : hosts) {
      const auto id = static_cast<NodeId>(ids.size());
      ids[node->id] = id;
      topology.node(id).label =
          node->label.empty() ? node->id : node->label + " (" + node->id + ")";
    }
    for (const ListedNode* node : hosts) connect(topology, ids, *node);
    return topology;
  }

  Origin origin() const { return {name_, line_}; }

 private:
  ListedNode& add_node(ListedNode node) {
    const auto [place, is_new] = places_.emplace(node.id, nodes_.size());
    if (is_new) nodes_.push_back(std::move(node));
    kNodeLimit.check(static_cast<std::int64_t>(nodes_.size()));
    return nodes_[place->second];
  }

  void read_header(std::string_view line, bool is_switch) {
    const std::string id = take_between(line, '"', '"');
    if (places_.count(id) != 0)
      throw ValueError(excerpt(id) + " is defined twice", "give each node its own id");
    const bool has_label = std::count(line.begin(), line.end(), '"') >= 2;
    add_node({id, has_label ? take_between(line, '"', '"') : "", is_switch});
  }

  void read_port(std::string_view line) {
    if (nodes_.empty())
      throw ValueError("a port comes before any node", "put a Switch or Ca line first");
    const int port = parse_port(take_between(line, '[', ']'));
    const std::string peer = take_between(line, '"', '"');
    const int peer_port = parse_port(take_between(line, '[', ']'));
    ListedLink link{peer, peer_port, rate_after_description(line), line_};
    // ibsim's width. In a dump's comment, w= is a code that repeats the width.
    for (const std::string& word : split_words(lowercase(line.substr(0, line.find('#'))))) {
      if (!link.rate && starts_with(word, "w="))
        link.rate = at_width(make_cable_({}, {}).rate, word.substr(2));
    }
    add_link(nodes_.back(), port, link);
  }

  /// "CA lid port guid width speed - SW lid port guid ( 'name' - 'name' )", or with no peer,
  /// 'name'.
  void read_listed_port(std::string_view line, const std::vector<std::string>& words) {
    if (words.size() > 6 && words[6].front() == '\'') return;
    if (words.size() < 11 || words[6] != "-") {
      throw ValueError("the port has neither a whole peer nor only a name",
                       "after the speed, write - and the peer's kind, LID, port and GUID");
    }
    const std::string label = take_between(line, '\'', '\'');
    const std::string peer = lowercase(words[10]);
    add_node({peer, take_between(line, '\'', '\''), lowercase(words[7]) == "sw"});
    add_link(add_node({lowercase(words[3]), label, lowercase(words[0]) == "sw"}),
             parse_port(words[2]),
             {peer, parse_port(words[9]), rate_in(words[4] + words[5]), line_});
  }

  void add_link(ListedNode& node, int port, const ListedLink& link) {
    kPortLimit.check(++linked_ports_);
    if (link.rate && (*link.rate < kSlowestRate || *link.rate > kFastestRate)) {
      throw ValueError("the link's rate is out of range", "use 1Mbps to 6.4Tbps");
    }
    if (!node.links.emplace(port, link).second)
      throw ValueError(fmt::format("port {} is listed twice", port), "list it once");
  }

  /// Most links are listed from both ends, which must agree.
  void complete_links() {
    for (const ListedNode& node : nodes_) {
      for (const auto& [port, link] : node.links) {
        line_ = link.line;
        if (places_.count(link.peer) == 0) {
          throw ValueError(fmt::format("port {} leads to {}, which the file does not define", port,
                                       excerpt(link.peer)),
                           "add that node's record, or remove this line");
        }
        auto& far_links = nodes_[places_.at(link.peer)].links;
        const ListedLink& back =
            far_links.emplace(link.peer_port, ListedLink{node.id, port, link.rate, link.line})
                .first->second;
        if (back.peer != node.id || back.peer_port != port ||
            (back.rate && link.rate && back.rate != link.rate)) {
          throw ValueError(
              fmt::format("line {} describes this link's other end differently", back.line),
              "make the two agree");
        }
      }
    }
  }

  void connect(Topology& topology, const std::map<std::string, NodeId>& ids,
               const ListedNode& node) {
    const NodeId id = ids.at(node.id);
    for (const auto& [port, link] : node.links) {
      const auto peer = ids.find(link.peer);
      if (peer == ids.end() || peer->second < id) continue;
      line_ = link.line;
      const auto far_rate = nodes_[places_.at(link.peer)].links.at(link.peer_port).rate;
      topology.connect(id, peer->second, make_cable_(link.rate ? link.rate : far_rate, {}));
      topology.node(id).ports.back().number = port;
      topology.node(peer->second).ports.back().number = link.peer_port;
    }
  }

  std::string name_;
  const CableMaker& make_cable_;
  int line_ = 0;
  std::int64_t linked_ports_ = 0;
  std::vector<ListedNode> nodes_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

Topology read_infiniband_topology(RowReader& rows, const CableMaker& make_cable) {
  Listing listing(rows.origin().source, make_cable);
  try {
    while (rows.next()) listing.read_line(rows);
    return listing.build();
  } catch (const ValueError& fault) {
    throw fault.at(listing.origin());
  }
}

}  // namespace weft
