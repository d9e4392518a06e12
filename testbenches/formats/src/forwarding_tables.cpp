#include "forwarding_tables.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/fabric/topology.hpp>

#include "infiniband_words.hpp"

namespace weft {
namespace {

constexpr std::uint64_t kLastUnicastLid = 0xBFFF;
constexpr Limit kTableLimit{"the file", kMaxSwitches, "tables", "make it smaller"};
const char* const kWhichFile = "give OpenSM's opensm-lfts.dump, or the output of dump_fts";

class ForwardingTableReader {
 public:
  explicit ForwardingTableReader(std::vector<ForwardingTable>& tables) : tables_(tables) {}

  void read_line(const RowReader& rows) {
    const std::vector<std::string>& words = rows.fields();
    const std::string first = lowercase(words.front());
    if (starts_with(first, "0x")) {
      read_entry(rows);
    } else if (first == "unicast" || first.find("dump_ucast_routes:") != std::string::npos) {
      read_heading(rows.line(), rows.origin().line);
    } else if (first == "multicast") {
      throw ValueError("these are multicast tables, and Weft makes its own trees",
                       "run dump_fts without -M");
    } else if (!is_caption(words) && !is_terminal_text(rows.line())) {
      throw ValueError(excerpt(words.front()) + " begins no line of a forwarding table",
                       kWhichFile);
    }
  }

 private:
  /// True for a line of column names, or for the count that ends a table.
  static bool is_caption(const std::vector<std::string>& words) {
    const std::string first = lowercase(words.front());
    return first == "lid" || first == "port" || lowercase(words.back()) == "dumped";
  }

  /// Reads "Unicast lids [0-9] of switch Lid 1 guid 0x2 ('name'):", or "dump_ucast_routes: Switch
  /// 0x2". ibdiagnet puts a prefix on the second form.
  void read_heading(std::string_view line, int line_number) {
    const auto open = line.find('(');
    const std::vector<std::string> words =
        split_words(line.substr(0, std::min(open, line.find('#'))));
    ForwardingTable table{parse_hexadecimal(words.back()), "", line_number};
    if (const auto close = line.rfind("):"); open < close && close != std::string_view::npos) {
      std::string_view name = line.substr(open + 1, close - open - 1);
      if (name.size() > 1 && name.front() == '\'') name = name.substr(1, name.size() - 2);
      table.name = trim(name);
    }
    if (const auto [known, is_new] = lines_.emplace(table.guid, line_number); !is_new) {
      throw ValueError(fmt::format("line {} begins a table for the same switch", known->second),
                       "give one dump");
    }
    tables_.push_back(std::move(table));
    kTableLimit.check(static_cast<std::int64_t>(tables_.size()));
  }

  /// Reads "LID port" or "LID : port", which a comment may follow.
  void read_entry(const RowReader& rows) {
    const std::vector<std::string>& words = rows.fields();
    if (tables_.empty()) throw ValueError("an entry comes before any switch's heading", kWhichFile);
    const std::size_t place = words.size() > 1 && words[1] == ":" ? 2 : 1;
    if (words.size() <= place) throw ValueError("the entry has no port", "write it after the LID");
    if (lowercase(words[place]) == "unreachable") return;
    const std::uint64_t lid = parse_hexadecimal(words[0]);
    const int port = parse_port(words[place]);
    if (lid > kLastUnicastLid || port > ForwardingTable::kNoEntry) {
      throw ValueError("the entry is out of range",
                       "use a LID up to 0xbfff, and a port up to 254, or 255 for none");
    }
    std::vector<std::uint8_t>& ports = tables_.back().ports;
    if (ports.size() <= lid) ports.resize(lid + 1, ForwardingTable::kNoEntry);
    if (ports[lid] != ForwardingTable::kNoEntry)
      throw ValueError(fmt::format("LID {} is listed twice in this table", lid),
                       "list it once, and keep each switch's heading");
    ports[lid] = static_cast<std::uint8_t>(port);
    if (port == ForwardingTable::kNoEntry) return;
    const auto [lowest, is_new] = tables_.back().lowest_by_port.try_emplace(port);
    if (is_new || lid < lowest->second.lid) lowest->second = destination_of(lid, rows);
  }

  /// Reads an entry's comment if it has the form "Channel Adapter portguid 0x2: 'name'". Any other
  /// comment is ignored.
  static ForwardingTable::Destination destination_of(std::size_t lid, const RowReader& rows) {
    ForwardingTable::Destination destination{lid, rows.origin().line};
    const std::string_view line = rows.line();
    const auto open = line.find('\'');
    const std::vector<std::string> words = split_words(lowercase(line.substr(0, open)));
    const auto key = std::find(words.begin(), words.end(), "portguid");
    if (words.end() - key < 2) return destination;
    destination.port_guid = std::strtoull(key[1].c_str(), nullptr, 16);
    if (const auto close = line.rfind('\''); open < close)
      destination.name = plain_name(line.substr(open + 1, close - open - 1));
    return destination;
  }

  std::vector<ForwardingTable>& tables_;
  std::map<std::uint64_t, int> lines_;  ///< by GUID
};

}  // namespace

std::vector<ForwardingTable> read_forwarding_tables(LineReader lines) {
  RowReader rows(std::move(lines));
  std::vector<ForwardingTable> tables;
  ForwardingTableReader reader(tables);
  try {
    while (rows.next()) reader.read_line(rows);
  } catch (const ValueError& error) {
    throw error.at(rows.origin());
  }
  if (tables.empty()) rows.refuse("the file has no forwarding table", kWhichFile);
  return tables;
}

}  // namespace weft
