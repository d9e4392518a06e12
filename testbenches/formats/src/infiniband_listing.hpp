#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/detail/text_file.hpp>

#include "infiniband_speed.hpp"

namespace weft {

/// The nodes and ports of an InfiniBand topology file, as its lines give them. A link may be listed
/// from one end or from both, and its peer may be undefined.
struct InfinibandListing {
  enum class Kind : std::uint8_t { kAdapter, kSwitch, kRouter };

  struct Link {
    std::string peer;
    int peer_port = 0;
    PortSpeed speed;
    int line = 0;
  };

  struct Node {
    std::string id;
    std::string label;
    Kind kind = Kind::kAdapter;
    int line = 0;
    std::optional<std::int64_t> port_count{};  ///< a port listing gives none
    std::map<int, Link> links{};               ///< by port
    std::uint64_t guid = 0;                    ///< 0 if the file does not give it
  };

  /// Counts the lines that need the same warning, and remembers the first.
  struct Tally {
    std::int64_t count = 0;
    int first_line = 0;

    void add(int line) { first_line = count++ == 0 ? line : std::min(first_line, line); }
  };

  /// Reads the output of `ibnetdiscover` or `iblinkinfo`, or an ibsim file. Throws InputError.
  static InfinibandListing read(RowReader& rows);

  /// These throw ValueError if a node or port is repeated, or if the file exceeds a limit.
  Node& define(Node node);
  void add_link(const std::string& id, int port, const Link& link);
  static void check_size(std::size_t node_count, std::size_t linked_ports);

  std::vector<Node> nodes;                    ///< in the file's order
  std::map<std::string, std::size_t> places;  ///< indices into `nodes`, by id
  /// Prompts and the tool's own warnings, which a copy from a terminal includes.
  Tally terminal_lines;
  /// Links that are cabled, but that no subnet manager has brought up.
  Tally inactive_links;
  /// Adapters that the file mentions only as the peer of a switch.
  Tally unlisted_adapters;

 private:
  std::size_t linked_ports_ = 0;
};

}  // namespace weft
