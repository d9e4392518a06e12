#include "trace_calls.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>

namespace weft {
namespace {

constexpr Limit kTraceCommunicators{"the trace", 250'000, "groups and pairs of ranks that talk",
                                    "use collectives in place of sends"};

class CallMatcher {
 public:
  explicit CallMatcher(ExecutionTrace& trace) : trace_(trace) {}

  TraceCalls match() {
    for (Rank rank = 0; rank < trace_.ranks; ++rank) {
      const std::vector<TraceNode>& nodes = trace_.graph_of(rank).nodes;
      for (TraceNode::Index node = 0; node < nodes.size(); ++node) {
        try {
          if (!nodes[node].computes()) sort_in({rank, node});
        } catch (const ValueError& error) {
          throw trace_.error(trace_.graph_of(rank), node, error);
        }
      }
    }
    for (const auto& [envelope, ends] : transfers_) match_transfers(ends);
    for (const auto& [group, by_member] : collectives_) match_collectives(group, by_member);
    return std::move(calls_);
  }

 private:
  using Caller = TraceCalls::Caller;
  using Kind = TraceNode::Kind;

  struct Ends {
    std::vector<Caller> sends;
    std::vector<Caller> receives;
  };

  const TraceNode& node_of(Caller caller) const {
    return trace_.graph_of(caller.rank).nodes[caller.node];
  }

  std::string place_of(Caller caller) const {
    return trace_.label_of(node_of(caller)) + " of " + trace_.graph_of(caller.rank).file;
  }

  [[noreturn]] void refuse(Caller caller, const std::string& cause,
                           const std::string& remedy) const {
    throw trace_.error(trace_.graph_of(caller.rank), caller.node, {cause, remedy});
  }

  void check_exists(Rank rank, Caller waiting) const {
    if (rank < trace_.ranks) return;
    refuse(waiting,
           fmt::format("it waits for rank {}, and the trace has {}", rank,
                       counted(trace_.ranks, "rank")),
           "put every rank's file beside this one");
  }

  void sort_in(Caller caller) {
    const TraceNode& node = node_of(caller);
    if (node.is_collective()) {
      const auto [group, member] =
          trace_.groups.membership_of(trace_.group_names[node.group], caller.rank);
      collectives_[group][member].push_back(caller);
      return;
    }
    check_exists(node.peer, caller);
    if (node.kind == Kind::kSend) {
      transfers_[{caller.rank, node.peer, node.tag}].sends.push_back(caller);
    } else {
      transfers_[{node.peer, caller.rank, node.tag}].receives.push_back(caller);
    }
  }

  void match_transfers(const Ends& ends) {
    const std::size_t matched = std::min(ends.sends.size(), ends.receives.size());
    if (ends.sends.size() != ends.receives.size()) {
      const bool is_send = ends.sends.size() > matched;
      const Caller lone = (is_send ? ends.sends : ends.receives)[matched];
      refuse(lone,
             fmt::format("it waits for a {} with tag {} that rank {} never makes",
                         is_send ? "receive" : "send", node_of(lone).tag, node_of(lone).peer),
             fmt::format("add that to {}, or correct the ranks and the tag",
                         trace_.graph_of(node_of(lone).peer).file));
    }
    for (std::size_t index = 0; index < matched; ++index) {
      const Caller send = ends.sends[index];
      const Caller receive = ends.receives[index];
      if (node_of(send).bytes > node_of(receive).bytes) {
        refuse(receive,
               fmt::format("it takes {} B, and {} sends it {} B", node_of(receive).bytes,
                           place_of(send), node_of(send).bytes),
               "give both the same size");
      }
      if (send.rank == receive.rank) {
        trace_.graphs[send.rank].add_dependency(send.node, receive.node);
      } else {
        add_send(send, receive, node_of(send).bytes);
      }
    }
  }

  void match_collectives(std::size_t group, const std::map<Rank, std::vector<Caller>>& by_member) {
    const std::vector<Rank>& ranks = trace_.groups.ranks_of(group);
    const std::vector<Caller>& longest =
        std::max_element(by_member.begin(), by_member.end(), [](const auto& a, const auto& b) {
          return a.second.size() < b.second.size();
        })->second;
    std::vector<std::vector<Caller>> matches(longest.size());
    for (std::size_t member = 0; member < ranks.size(); ++member) {
      check_exists(ranks[member], longest.front());
      const auto own = by_member.find(static_cast<Rank>(member));
      const std::size_t count = own == by_member.end() ? 0 : own->second.size();
      if (count < longest.size()) {
        refuse(
            longest[count],
            fmt::format("it is collective {} of its group, and waits for rank {}, which calls {}",
                        count + 1, ranks[member], count),
            fmt::format("add it to {}, or correct the group", trace_.graph_of(ranks[member]).file));
      }
      for (std::size_t call = 0; call < count; ++call) matches[call].push_back(own->second[call]);
    }
    for (std::vector<Caller>& callers : matches) {
      check_agreement(callers);
      add_collective(group, std::move(callers));
    }
  }

  /// Checks that all ranks make the same call. Sizes may differ in an all-to-all, and in a scatter,
  /// where only the root has input.
  void check_agreement(const std::vector<Caller>& callers) const {
    const TraceNode& first = node_of(callers.front());
    const bool sizes_may_differ = first.kind == Kind::kAllToAll || first.kind == Kind::kScatter;
    for (const Caller& caller : callers) {
      const TraceNode& node = node_of(caller);
      if (node.kind == first.kind && (sizes_may_differ || node.bytes == first.bytes)) continue;
      refuse(caller,
             fmt::format("it takes the same turn in its group as {}, but {}",
                         place_of(callers.front()),
                         node.kind != first.kind
                             ? "is another kind of collective"
                             : fmt::format("has {} B and not {}", node.bytes, first.bytes)),
             "have all the ranks of a group make the same calls in the same order");
    }
  }

  void add_collective(std::size_t group, std::vector<Caller> callers) {
    const Caller root = callers.front();
    const Kind kind = node_of(root).kind;
    const auto ranks = static_cast<Rank>(callers.size());
    CollectiveCall call{Collective::kBroadcast, node_of(root).bytes};
    if (kind == Kind::kGather || kind == Kind::kScatter) {
      for (auto other = callers.begin() + 1; other != callers.end(); ++other) {
        if (kind == Kind::kGather) add_send(*other, root, call.bytes);
        if (kind == Kind::kScatter) add_send(root, *other, call.bytes / ranks);
      }
      return;
    }
    // A barrier reduces one element.
    if (kind == Kind::kAllReduce || kind == Kind::kBarrier)
      call.collective = Collective::kAllReduce;
    if (kind == Kind::kReduceScatter) call.collective = Collective::kReduceScatter;
    if (kind == Kind::kAllToAll) call = all_to_all_of(callers);
    if (kind == Kind::kAllGather) call = {Collective::kAllGather, call.bytes * ranks};
    if (call.bytes > kLargestMessageBytes)
      refuse(root, "its result is over the limit of 16 TiB", "give the size of one rank's part");
    // A reduce is run as a broadcast along the reversed chain, which ends at the root.
    if (kind == Kind::kReduce) std::reverse(callers.begin(), callers.end());
    const std::size_t communicator =
        communicator_for(group_communicators_, std::pair(group, kind == Kind::kReduce), callers);
    calls_.exchanges.push_back({std::move(call), communicator, std::move(callers)});
  }

  /// Each rank divides its own input evenly among all the ranks.
  CollectiveCall all_to_all_of(const std::vector<Caller>& callers) const {
    Bytes total_bytes = 0;
    for (const Caller& caller : callers) total_bytes += node_of(caller).bytes;
    CollectiveCall call{Collective::kAllToAll, total_bytes / static_cast<Rank>(callers.size())};
    if (std::all_of(callers.begin(), callers.end(),
                    [&](Caller caller) { return node_of(caller).bytes == call.bytes; }))
      return call;
    std::vector<double> shares;
    shares.reserve(callers.size());
    for (const Caller& caller : callers)
      shares.push_back(ratio(node_of(caller).bytes, total_bytes));
    call.block_shares = std::make_shared<const std::vector<double>>(std::move(shares));
    call.is_return = true;
    return call;
  }

  void add_send(Caller sender, Caller receiver, Bytes bytes) {
    std::vector<Caller> callers{sender, receiver};
    const std::size_t communicator =
        communicator_for(pair_communicators_, std::pair(sender.rank, receiver.rank), callers);
    calls_.exchanges.push_back({{Collective::kSend, bytes}, communicator, std::move(callers)});
  }

  template <class Key>
  std::size_t communicator_for(std::map<Key, std::size_t>& known, const Key& key,
                               const std::vector<Caller>& callers) {
    const auto [entry, is_new] = known.try_emplace(key, calls_.communicators.size());
    if (is_new) {
      kTraceCommunicators.check(static_cast<std::int64_t>(entry->second) + 1,
                                {trace_.graph_of(callers.front().rank).file});
      std::vector<Rank>& ranks = calls_.communicators.emplace_back();
      for (const Caller& caller : callers) ranks.push_back(caller.rank);
    }
    return entry->second;
  }

  ExecutionTrace& trace_;
  std::map<std::tuple<Rank, Rank, std::int64_t>, Ends> transfers_;  ///< by sender, receiver and tag
  std::map<std::size_t, std::map<Rank, std::vector<Caller>>> collectives_;  ///< by group and member
  std::map<std::pair<std::size_t, bool>, std::size_t>
      group_communicators_;  ///< by group, and by whether the order is reversed
  std::map<std::pair<Rank, Rank>, std::size_t> pair_communicators_;
  TraceCalls calls_;
};

}  // namespace

TraceCalls match_calls(ExecutionTrace& trace) { return CallMatcher(trace).match(); }

}  // namespace weft
