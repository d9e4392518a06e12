#pragma once

#include <unordered_map>

#include <weft/traffic/collective.hpp>
#include <weft/traffic/source.hpp>

#include "terms.hpp"

namespace weft::nccl {

/// What NCCL finds of the machine under one communicator.
class Cluster {
 public:
  /// The communicator must outlive it.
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

  /// The heads that every server has. A head is the first rank on an adapter; if there is only one
  /// server, every rank is one.
  Rank rails() const { return rails_; }
  /// The place in its server of the head that a channel, or a rail, has there.
  Rank head_place(Rank server, std::int64_t channel) const {
    return heads_[server][channel % static_cast<Rank>(heads_[server].size())];
  }
  Rank head(Rank server, Rank rail) const { return ranks_in(server)[head_place(server, rail)]; }

  /// The rank whose adapter sends from one server to another: under PXN, the one on the receiver's
  /// rail, if that is in the communicator.
  Rank outlet_for(Rank sender, Rank receiver) const;

  const ServerHardware hardware;
  const BitsPerSecond adapter_rate;

 private:
  const Communicator& communicator_;
  std::vector<std::vector<Rank>> heads_;  ///< their places, by server
  Rank rails_;
  std::unordered_map<HostId, Rank> ranks_by_adapter_;  ///< empty without PXN
};

}  // namespace weft::nccl
