#pragma once

#include <map>

#include <weft/network/stretch.hpp>

#include "message_sender.hpp"

namespace weft {

/// Records everything that the flow level sends from the first call of `look` on, as a Stretch.
///
/// A collective is paced by its own messages, and a replay must imitate that. The strands that
/// cross their stream's bottleneck push as hard as their senders and their library allow. The other
/// strands only keep pace with the stream.
class StretchRecorder {
 public:
  /// The engine and the sender must outlive the recorder.
  StretchRecorder(FlowEngine& engine, const MessageSender& messages)
      : engine_(engine), messages_(messages), from_ps_(engine.scheduler.now()) {}

  /// Must be called whenever the rates have changed.
  void look(Picoseconds now);
  /// Ends the recording.
  Stretch finish(Picoseconds now);

 private:
  using Id = FabricResources::Id;

  struct Connection {
    Stretch::Sending sending;
    Strand whole;
    std::vector<Id> resources{};  ///< under the present routes
    double pushed_rate = 0;
  };

  /// One transfer. Its rates are in shares of the whole transfer per picosecond.
  struct Record {
    std::vector<Connection> connections{};
    std::int64_t routing = -1;
    bool is_stream = false;
    bool pools_windows = false;
    double rate = -1;
    double sent = 0;
    Picoseconds sending_ps = 0;
  };

  Record record_of(const RoutedStream& routed, double left, Picoseconds now) const;
  void route(Record& record, std::int64_t routing);
  void follow_rate(Record& record, FairShares::ClaimId claim) const;
  std::size_t hop_of(Id id);
  void add_paced(Connection connection, double rate, Stretch& stretch) const;
  void add_in_turn(const Connection& connection, double rate, Stretch& stretch) const;

  FlowEngine& engine_;
  const MessageSender& messages_;
  Picoseconds from_ps_;
  Picoseconds looked_ps_ = from_ps_;
  std::map<std::uint64_t, Record> records_;  ///< in the order of starting
  std::vector<Record*> active_;
  std::int64_t routing_ = -1;
  /// the links of each trunk, under the routes of `routing_`
  std::map<Id, std::vector<PortRef>> trunks_;
  std::map<Id, std::size_t> places_;  ///< each resource's index in `hops_`, under the same routes
  std::vector<std::vector<PortRef>> hops_;
};

}  // namespace weft
