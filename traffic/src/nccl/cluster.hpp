#pragma once

#include <unordered_map>

#include <weft/traffic/collective.hpp>
#include <weft/traffic/source.hpp>

#include "terms.hpp"

namespace weft::nccl {

/// The hardware under one communicator, as NCCL's topology search would see it.
class Cluster {
 public:
  /// The communicator must outlive the cluster.
  Cluster(const Communicator& communicator, const ServerHardware& its_hardware,
          BitsPerSecond its_adapter_rate, const Terms& terms);

  Rank ranks() const { return communicator_.ranks(); }
  Rank servers() const { return static_cast<Rank>(heads_.size()); }
  const ServerLayout& layout() const { return communicator_.layout; }
  const std::vector<Rank>& ranks_in(Rank server) const { return layout().ranks_by_server[server]; }
  HostId host_of(Rank rank) const { return communicator_.hosts[rank]; }
  bool are_in_one_server(Rank a, Rank b) const {
    return layout().places[a].server == layout().places[b].server;
  }

  /// The number of rails, which is the number of heads that every server has. A head is the first
  /// rank on an adapter. If there is only one server, every rank is a head.
  Rank rails() const { return rails_; }
  /// The head that a channel or a rail uses in a server, as an index among that server's ranks.
  Rank head_place(Rank server, std::int64_t channel) const {
    return heads_[server][channel % static_cast<Rank>(heads_[server].size())];
  }
  Rank head(Rank server, Rank rail) const { return ranks_in(server)[head_place(server, rail)]; }

  /// The rank whose adapter sends from one server to another. Under PXN, this is the rank in the
  /// sender's server that is on the receiver's rail, if the communicator has that rank. Otherwise
  /// it is the sender.
  Rank outlet_for(Rank sender, Rank receiver) const;

  const ServerHardware hardware;
  const BitsPerSecond adapter_rate;

 private:
  const Communicator& communicator_;
  std::vector<std::vector<Rank>> heads_;  ///< by server: the heads' indices among its ranks
  Rank rails_;
  std::unordered_map<HostId, Rank> ranks_by_adapter_;  ///< empty without PXN
};

}  // namespace weft::nccl
