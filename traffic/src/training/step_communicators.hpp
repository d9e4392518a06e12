#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include <weft/traffic/detail/training.hpp>

namespace weft {

/// Divides a training job's ranks into the communicators that its step needs, and knows which calls
/// each communicator makes in a step.
class StepCommunicators {
 public:
  using Id = std::size_t;
  /// Adds a communicator of these ranks to the job, and returns its id.
  using AddCommunicator = std::function<Id(const std::vector<Rank>& ranks, Parallelism kind)>;

  /// A rank's membership of its group in one grouping.
  struct Membership {
    Id communicator = 0;
    Rank place = 0;
    /// In a ring, the rank receives on this communicator and sends on the other.
    Id incoming = 0;
  };

  /// The step must outlive this object.
  StepCommunicators(const TrainingStep& step, Rank ranks, const AddCommunicator& add);

  /// The step's own groupings, followed by the pipeline's forward ring and its backward ring.
  const std::vector<RankGrouping>& groupings() const { return groupings_; }
  std::size_t pipeline_grouping(bool is_backward) const {
    return groupings_.size() - (is_backward ? 1 : 2);
  }

  const Membership& membership(Rank rank, std::size_t grouping) const {
    return memberships_[rank * groupings_.size() + grouping];
  }
  /// The rank to which this rank sends, in a grouping that is a ring.
  Rank next_in_ring(std::size_t grouping, Rank rank) const;
  /// The call by which a stage gives the output of a pass to its neighbour.
  CollectiveCall boundary_send() const { return {Collective::kSend, step_.boundary_bytes}; }

  void for_each_communicator(const std::function<void(Id, Parallelism)>& visit) const;
  /// Visits each different call of each communicator, with the number of times that a step makes
  /// it.
  void for_each_call(const std::function<void(Id, const CollectiveCall&, double)>& visit) const;

 private:
  struct CountedCall {
    CollectiveCall call;
    double count = 0;  ///< in a step
  };
  /// The different calls that a stage makes in one grouping.
  using CallTally = std::map<std::tuple<Collective, Bytes, bool>, CountedCall>;

  Membership& own_membership(Rank rank, std::size_t grouping) {
    return memberships_[rank * groupings_.size() + grouping];
  }
  void tally_calls(const TrainingStep::Stage& stage);
  bool makes_calls(std::size_t grouping) const;
  void add_groups(std::size_t grouping, Rank ranks, const AddCommunicator& add);
  void add_ring(std::size_t grouping, Rank ranks, const AddCommunicator& add);

  const TrainingStep& step_;
  std::vector<RankGrouping> groupings_;
  std::vector<Membership> memberships_;        ///< by rank, and then by grouping
  std::vector<std::vector<CallTally>> calls_;  ///< by the step's stages, and then by grouping
  std::vector<std::vector<Rank>> leaders_;     ///< by grouping: rank 0 of each communicator
};

}  // namespace weft
