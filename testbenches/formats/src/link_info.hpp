#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "infiniband_listing.hpp"

namespace weft {

/// Reads the output of `iblinkinfo`: a heading for each node, and a line for each of its ports.
/// With `-l` there are no headings. A line names its peer only by LID, port and description, so
/// links can be resolved only after the last line.
class LinkInfoReader {
 public:
  /// Returns false if the line is not in `iblinkinfo`'s format. Throws ValueError.
  bool read_line(std::string_view line, int line_number);

  bool is_empty() const { return nodes_.empty(); }

  /// Adds the nodes and links to a listing. Throws an InputError that names a line of `source`.
  void add_to(InfinibandListing& listing, const std::string& source);

 private:
  using Kind = InfinibandListing::Kind;

  /// One end of a link, as the line of either end gives it.
  struct End {
    std::string guid;  ///< printed only with `-l`
    std::int64_t lid = 0;
    int port = 0;
    std::string name;

    bool operator<(const End& other) const {
      return std::tie(guid, lid, port, name) <
             std::tie(other.guid, other.lid, other.port, other.name);
    }
  };

  struct Row {
    std::size_t node;
    End near;
    End far;
    PortSpeed speed;
    bool is_active;
    int line;
  };

  bool read_heading(std::string_view line);
  void read_port(std::string_view near, std::string_view state, std::string_view far);
  void start_node(Kind kind, const std::string& guid, std::string_view name);
  void find_node_of_line(const End& near);
  static std::string define_unlisted(const Row& row, InfinibandListing& listing);

  std::vector<InfinibandListing::Node> nodes_;
  std::vector<Row> rows_;  ///< one for each port that has a peer
  End last_;               ///< the near end of the previous line
  int line_ = 0;
};

}  // namespace weft
