#include "link_info.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

#include "infiniband_words.hpp"

namespace weft {
namespace {

/// The name of each signalling rate of a lane, in Gb/s.
const std::map<std::string, std::string> kSpeedOfLane{
    {"2.5", "SDR"},      {"5.0", "DDR"},    {"10.0", "QDR"},   {"14.0625", "FDR"},
    {"25.78125", "EDR"}, {"53.125", "HDR"}, {"106.25", "NDR"}, {"212.5", "XDR"}};

const char* const kAsPrinted = "give the whole output of iblinkinfo, as it prints it";

/// Reads a speed from words such as "4X 10.0 Gbps (FDR10)". Any later words are ignored.
PortSpeed lane_speed(const std::vector<std::string>& words) {
  PortSpeed speed;
  const auto name = kSpeedOfLane.find(words[1]);
  const bool is_fdr10 = words.size() > 3 && words[3] == "(fdr10)";
  speed.read_name(name == kSpeedOfLane.end() ? words[0] + " " + words[1]
                  : is_fdr10                 ? words[0] + "FDR10"
                                             : words[0] + name->second);
  return speed;
}

/// Removes the quoted description from one side of a line, and returns it, or "" if there is none.
std::string take_name(std::string& side) {
  const auto first = side.find('"');
  const auto last = first == std::string::npos ? first : side.find('"', first + 1);
  if (last == std::string::npos) return "";
  std::string name = plain_name(side.substr(first + 1, last - first - 1));
  side.erase(first, last - first + 1);
  return name;
}

}  // namespace

bool LinkInfoReader::read_line(std::string_view line, int line_number) {
  line_ = line_number;
  const auto open = line.find("==(");
  if (open == std::string_view::npos) return read_heading(trim(line));
  if (line.find('#') < std::min(open, line.find('"'))) return false;
  const auto close = line.find(")==>", open);
  if (close == std::string_view::npos) throw ValueError("the line is cut short", kAsPrinted);
  read_port(line.substr(0, open), line.substr(open + 3, close - open - 3), line.substr(close + 4));
  return true;
}

/// Reads "CA: name:" or "Switch: GUID name:". Older releases have no colon after "Switch".
bool LinkInfoReader::read_heading(std::string_view line) {
  if (!line.empty() && line.back() != ':') line = trim(line.substr(0, line.find('#')));
  const std::vector<std::string> words = split_words(lowercase(line));
  if (words.size() < 2 || line.back() != ':') return false;
  const std::string_view rest =
      trim(line.substr(words[0].size(), line.size() - words[0].size() - 1));
  if (words[0] == "ca:" || words[0] == "router:") {
    start_node(words[0] == "ca:" ? Kind::kAdapter : Kind::kRouter, "", rest);
  } else if ((words[0] == "switch:" || words[0] == "switch") && starts_with(words[1], "0x")) {
    const std::string guid = words[1].substr(0, words[1].find(':'));
    start_node(Kind::kSwitch, guid, trim(rest.substr(std::min(guid.size(), rest.size()))));
  } else {
    return false;
  }
  return true;
}

void LinkInfoReader::start_node(Kind kind, const std::string& guid, std::string_view name) {
  nodes_.push_back({guid, plain_name(name), kind, line_});
  InfinibandListing::check_size(nodes_.size(), rows_.size());
}

void LinkInfoReader::read_port(std::string_view near, std::string_view state,
                               std::string_view far) {
  // Each side is [GUID] LID port[number on the chassis], with perhaps a name before or after.
  const auto end_of = [](std::string side) -> std::optional<End> {
    End end{"", 0, 0, take_name(side)};
    std::vector<std::string> words = split_words(lowercase(side.substr(0, side.find('['))));
    if (words.empty()) return std::nullopt;
    if (words.size() == 3 && starts_with(words[0], "0x")) end.guid = words[0];
    if (words.size() != (end.guid.empty() ? 2U : 3U) || side.find('[') == std::string::npos)
      throw ValueError("an end of the link is not a LID and a port", kAsPrinted);
    end.lid = parse_integer(words[words.size() - 2]);
    end.port = parse_port(words.back());
    return end;
  };
  std::optional<End> own = end_of(std::string(near));
  if (!own) throw ValueError("the line has no LID and port of its own", kAsPrinted);
  if (near.find('"') != std::string_view::npos) {
    find_node_of_line(*own);
  } else if (nodes_.empty()) {
    throw ValueError("a port comes before any node", kAsPrinted);
  } else {
    if (nodes_.back().id.empty()) nodes_.back().id = own->guid;
    *own = {"", own->lid, own->port, nodes_.back().label};
  }
  const std::optional<End> peer = end_of(std::string(far));
  const std::vector<std::string> words = split_words(lowercase(state));
  if (!peer || words.empty() || starts_with(words[0], "down")) return;
  if (words.size() < 3) throw ValueError("the link lacks its width or speed", kAsPrinted);
  const bool is_active = lowercase(state).find("active") != std::string::npos;
  rows_.push_back({nodes_.size() - 1, *own, *peer, lane_speed(words), is_active, line_});
  InfinibandListing::check_size(nodes_.size(), rows_.size());
}

/// Decides whether a line of `-l` output starts a new node, and what kind of node it is. All ports
/// of a switch have the same GUID, and the ports of an adapter have consecutive GUIDs.
void LinkInfoReader::find_node_of_line(const End& near) {
  const auto guid = [](const End& end) { return parse_hexadecimal(end.guid); };
  if (!nodes_.empty() && near.guid == last_.guid) {
    nodes_.back().kind = Kind::kSwitch;
  } else if (last_.guid.empty() || near.name != last_.name || near.port <= last_.port ||
             guid(near) - guid(last_) != static_cast<std::uint64_t>(near.port - last_.port)) {
    start_node(Kind::kAdapter, near.guid, near.name);
  }
  last_ = near;
}

void LinkInfoReader::add_to(InfinibandListing& listing, const std::string& source) {
  try {
    for (InfinibandListing::Node& node : nodes_) {
      line_ = node.line;
      if (node.id.empty()) throw ValueError("the node has no port with a GUID", kAsPrinted);
      node.guid = parse_hexadecimal(node.id);
      listing.define(node);
    }
    std::map<std::pair<End, End>, const Row*> by_ends;
    for (const Row& row : rows_) {
      line_ = row.line;
      if (const auto [known, is_new] = by_ends.try_emplace({row.near, row.far}, &row); !is_new) {
        throw ValueError(
            fmt::format("line {} has the same LIDs, ports and names", known->second->line),
            "run iblinkinfo -l, whose lines have GUIDs, or list the link once");
      }
    }
    const bool has_only_switches = std::all_of(
        nodes_.begin(), nodes_.end(), [](const auto& node) { return node.kind == Kind::kSwitch; });
    std::set<std::int64_t> lids;  // an unlisted adapter cannot have these
    for (const Row& row : rows_) lids.insert(row.near.lid);
    for (const Row& row : rows_) {
      line_ = row.line;
      const auto back = by_ends.find({row.far, row.near});
      if (back == by_ends.end() &&
          (!has_only_switches || (!lids.insert(row.far.lid).second && row.far.lid != 0))) {
        throw ValueError(fmt::format("no line lists this link from port {} of {}", row.far.port,
                                     excerpt(row.far.name)),
                         kAsPrinted);
      }
      const std::string peer =
          back == by_ends.end() ? define_unlisted(row, listing) : nodes_[back->second->node].id;
      listing.add_link(nodes_[row.node].id, row.near.port,
                       {peer, row.far.port, row.speed, row.line});
      if (!row.is_active && (back == by_ends.end() || row.line <= back->second->line))
        listing.inactive_links.add(row.line);
    }
  } catch (const ValueError& error) {
    throw error.at({source, line_});
  }
}

/// Defines an adapter that has no lines of its own. `--switches-only` shows it only as a switch's
/// peer.
std::string LinkInfoReader::define_unlisted(const Row& row, InfinibandListing& listing) {
  std::string id = !row.far.guid.empty() ? row.far.guid
                   : row.far.lid != 0    ? fmt::format("lid {}", row.far.lid)
                                         : fmt::format("line {}", row.line);
  listing.define({id, row.far.name, Kind::kAdapter, row.line});
  listing.unlisted_adapters.add(row.line);
  return id;
}

}  // namespace weft
