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

/// Whom a piece of mail is for.
class MailReader {
 public:
  /// It must take all of that piece.
  virtual void read(Mailbox& mail) = 0;

 protected:
  ~MailReader() = default;
};

/// A mailbox from each partition to each other, twice over. In a round, partitions write to one set
/// while they read what the round before left in the other, so they need no lock.
class PostOffice {
 public:
  /// For up to one more than kMaxPartitions.
  explicit PostOffice(std::size_t partitions = 0);

  /// Starts a piece of mail, which the caller then puts into the box.
  Mailbox& mail(PartitionId from, PartitionId to, MailReader& reader) {
    Mailbox& box = sets_[writing_].boxes[from * partitions_ + to];
    if (box.empty()) {
      sets_[writing_].senders[to].words[from / kWordBits].fetch_or(
          std::uint64_t{1} << from % kWordBits, std::memory_order_relaxed);
    }
    box.put(Address{&reader});
    return box;
  }

  // Only between rounds.

  /// True if mail for a partition has been written since the round began.
  bool has_new_mail(PartitionId to) const;
  void deliver_new_mail(PartitionId to) { empty_boxes(sets_[writing_], to); }
  /// The last round must have had all its mail delivered.
  void start_round() { writing_ ^= 1; }

  /// Has a partition's readers read the mail of the round before, in order of sender. Returns
  /// false if there was none.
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
    std::vector<Senders> senders;  ///< by receiver: those whose boxes hold something
  };

  bool empty_boxes(BoxSet& set, PartitionId to) const;

  std::size_t partitions_;
  std::size_t writing_ = 0;
  std::array<BoxSet, 2> sets_;
};

}  // namespace weft
