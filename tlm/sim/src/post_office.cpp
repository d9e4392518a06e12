#include <algorithm>

#include <weft/sim/post_office.hpp>

namespace weft {

PostOffice::PostOffice(std::size_t partitions) : partitions_(partitions) {
  for (BoxSet& set : sets_)
    set = {std::vector<Box>(partitions * partitions), std::vector<Senders>(partitions)};
}

bool PostOffice::has_new_mail(PartitionId to) const {
  const auto& words = sets_[writing_].senders[to].words;
  return std::any_of(words.begin(), words.end(), [](const auto& word) { return word != 0; });
}

bool PostOffice::empty_boxes(BoxSet& set, PartitionId to) const {
  bool had_mail = false;
  for (std::size_t first = 0; first < partitions_; first += kWordBits) {
    std::atomic<std::uint64_t>& senders = set.senders[to].words[first / kWordBits];
    if (senders == 0) continue;
    had_mail = true;
    for (std::uint64_t rest = senders.exchange(0); rest != 0; rest &= rest - 1) {
      for (Mailbox& box = set.boxes[(first + __builtin_ctzll(rest)) * partitions_ + to];
           !box.empty();) {
        Address address{};
        box.take(address);
        address.reader->read(box);
      }
    }
  }
  return had_mail;
}

}  // namespace weft
