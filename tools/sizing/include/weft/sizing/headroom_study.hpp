#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/sizing/link_bench.hpp>
#include <weft/sizing/pg_profile.hpp>

namespace weft {

/// `weft headroom`: finds the buffers that a scenario's switch needs for each of some links.
class HeadroomStudy {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    /// Each is a comma-separated list. If it is empty, the values of the scenario's links are used.
    std::string rates{};
    std::string lengths{};
    std::string table_path{};  ///< a pg_profile_lookup.ini, whose rows are then the links
    std::string peer{};  ///< "host", "switch" or "sonic"; if empty, the slower kind in the scenario
  };

  struct Link {
    LinkBench bench;
    std::optional<PgProfile> vendor{};
    LinkSizing sizing{};

    /// The verdict on the vendor's row: "unsafe", "tight", "safe" or "wasteful".
    std::string verdict() const;
  };

  /// A row is wasteful if it has at least this many times the formula's headroom.
  static constexpr double kWastefulRatio = 1.25;

  /// Throws InputError.
  explicit HeadroomStudy(Request request);

  /// Throws InputError or Interruption. After an Interruption, `links()` has the links that were
  /// finished.
  void run(Runner& runner);

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return scenario_; }
  /// The links, sized for their flow control's buffer. Links without flow control are sized for
  /// their replay buffer.
  const std::vector<Link>& links() const { return links_; }
  /// The same links, sized for their replay buffer. Empty unless they have link retry.
  const std::vector<Link>& replay_links() const {
    return buffer_ == SizedBuffer::kReplay ? links_ : replay_links_;
  }
  /// True if the links have a replay buffer as well as another.
  bool has_two_buffers() const { return !replay_links_.empty(); }
  /// What `links` are sized for.
  SizedBuffer buffer() const { return buffer_; }
  std::size_t count_planned() const { return planned_.size(); }
  bool has_credits() const { return buffer_ == SizedBuffer::kLane; }
  std::int64_t count_with(const std::string& verdict) const;

  /// The link that needs the largest buffer. At least one link must be finished.
  const Link& neediest() const { return neediest_of(links_); }
  static const Link& neediest_of(const std::vector<Link>& links);

  /// The assumptions behind the results, a sentence each.
  std::vector<std::string> assumptions() const;

  /// A table row for each link. It has the formula's headroom, which also covers traffic that was
  /// not simulated.
  std::vector<PgProfile> profiles() const;

 private:
  std::string peer_kind_at(BitsPerSecond rate) const;
  LinkEnd end_of(const std::string& peer_kind, BitsPerSecond rate) const;
  std::vector<std::string> describe_peers() const;
  void plan(BitsPerSecond rate, double metres, std::optional<PgProfile> vendor = {});
  void plan_cables(const Topology& topology);

  Request request_;
  Scenario scenario_;
  SizedBuffer buffer_ = SizedBuffer::kHeadroom;
  bool has_switch_peers_ = false;
  std::vector<Link> planned_;
  std::vector<Link> links_;
  std::vector<Link> replay_links_;
};

}  // namespace weft
