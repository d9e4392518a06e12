#pragma once

#include <vector>

#include "random_draft.hpp"

namespace weft {

/// Switches, and hosts that have one port each.
struct Cabling {
  struct Peer {
    bool is_host;
    int index;
    int port;
  };

  void add_host(int edge);
  void join(int one, int other);

  std::vector<std::vector<Peer>> peers;  ///< by switch, from its port 1
  int hosts = 0;
};

/// Makes `cabling` the draft's topology, as an ibsim file or as iblinkinfo's output, and sometimes
/// adds forwarding tables. All the switches must be connected.
void add_dumps(RandomDraft& draft, const Cabling& cabling);

}  // namespace weft
