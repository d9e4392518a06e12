#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/sim/mailbox.hpp>

namespace weft {

using PartitionId = std::uint16_t;
constexpr PartitionId kMaxPartitions = 256;

/// The recipient of a piece of mail from another partition.
class MailReader {
 public:
  /// Reads one piece of mail. It must take every value of that piece from the mailbox.
  virtual void read(Mailbox& mail) = 0;

 protected:
  ~MailReader() = default;
};

/// Holds two mailboxes from each partition to each other partition. In a round, partitions write to
/// one set of mailboxes while they read what the previous round wrote to the other set, so they
/// need no lock.
class PostOffice {
 public:
  /// The maximum count is kMaxPartitions + 1, to allow for the coordinator.
  explicit PostOffice(std::size_t partitions = 0);

  /// Starts a piece of mail. The caller then puts the contents into the returned mailbox.
  Mailbox& mail(PartitionId from, PartitionId to, MailReader& reader) {
    Mailbox& box = sets_[writing_].boxes[from * partitions_ + to];
    if (box.empty()) {
      sets_[writing_].senders[to].words[from / kWordBits].fetch_or(
          std::uint64_t{1} << from % kWordBits, std::memory_order_relaxed);
    }
    box.put(Address{&reader});
    return box;
  }

  // The next three functions may be called only between rounds.

  /// True if mail for a partition has been written since the round began.
  bool has_new_mail(PartitionId to) const;
  void deliver_new_mail(PartitionId to) { empty_boxes(sets_[writing_], to); }
  /// Swaps the two sets. All mail in the set that was being read must have been delivered.
  void start_round() { writing_ ^= 1; }

  /// Passes a partition's mail from the previous round to its readers, in order of sender. Returns
  /// false if there was no mail.
  bool deliver(PartitionId to) { return empty_boxes(sets_[writing_ ^ 1], to); }

 private:
  static constexpr std::size_t kWordBits = 64;

  struct Address {
    MailReader* reader;
  };
  struct alignas(kCacheLineBytes) Box : Mailbox {};
  struct alignas(kCacheLineBytes) Senders {
    std::array<std::atomic<std::uint64_t>, kMaxPartitions / kWordBits + 1> words{};
  };
  struct BoxSet {
    std::vector<Box> boxes;        ///< by sender, then receiver
    std::vector<Senders> senders;  ///< by receiver: the senders whose mailboxes are not empty
  };

  bool empty_boxes(BoxSet& set, PartitionId to) const;

  std::size_t partitions_;
  std::size_t writing_ = 0;
  std::array<BoxSet, 2> sets_;
};

}  // namespace weft
