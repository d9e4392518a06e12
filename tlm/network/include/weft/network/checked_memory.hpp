#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include <weft/network/atomic_counters.hpp>
#include <weft/transport/work_request.hpp>

namespace weft {

/// The addresses of a verified message's bytes, at both of its ends.
struct MemoryLayout {
  Segments source{};
  Segments destination{};
};

/// The memory of a partition's hosts, for messages that are verified.
///
/// Each source byte is a hash of its address, so a source takes no memory. A destination is a real
/// buffer. If a message has a payload, that payload gives the source bytes and receives the bytes
/// that arrive.
class CheckedMemory final : public HostMemory {
 public:
  /// Gives a request addresses at both ends, from a range that only the posting host uses. The
  /// poster's side is split into segments with gaps between them.
  MemoryLayout allocate(HostId poster, WorkRequest& work, int segments);

  /// Registers a message's bytes at the host that they come from. It does nothing for a message
  /// without a payload.
  void offer(RequestId id, const MemoryLayout& layout, const std::shared_ptr<MessageData>& payload);
  /// Undoes `offer`.
  void withdraw(RequestId id);

  /// Registers a buffer for a message at the host that its bytes go to.
  void expect(RequestId id, MemoryLayout layout, std::shared_ptr<MessageData> payload);
  /// Compares a message that has arrived with its source, and frees its buffer.
  void check(RequestId id);
  /// Frees the buffer of a message that will never arrive.
  void abandon(RequestId id);

  /// Calls `allocate`, `offer` and `expect`, for a message that has both ends in this memory.
  void lay_out(WorkRequest& work, int segments, const std::shared_ptr<MessageData>& payload = {},
               HostId poster = 0);

  /// Adds bytes that were checked elsewhere to the totals.
  void count(Bytes checked_bytes, Bytes wrong_bytes) {
    checked_bytes_ += checked_bytes;
    wrong_bytes_ += wrong_bytes;
  }

  void read(const Segment& from, std::uint8_t* data) override;
  void write(const Segment& to, const std::uint8_t* data) override;

  Bytes checked_bytes() const { return checked_bytes_; }
  /// A byte that was never written counts as wrong.
  Bytes wrong_bytes() const { return wrong_bytes_; }

  AtomicCounters counters;

 private:
  struct Held {
    MemoryLayout layout;
    std::shared_ptr<MessageData> payload;
  };

  struct Buffer {
    Bytes bytes;
    std::vector<std::uint8_t> data{};  ///< allocated at the first write
    std::vector<bool> is_written{};
  };

  Segment next_segment(HostId poster, Bytes bytes);

  std::unordered_map<HostId, std::uint64_t> allocated_bytes_;
  std::map<RequestId, Held> offered_;
  std::map<RequestId, Held> expected_;
  std::map<std::uint64_t, Buffer> buffers_;                               ///< by address
  std::map<std::uint64_t, std::pair<const std::uint8_t*, Bytes>> given_;  ///< payloads, by address
  Bytes checked_bytes_ = 0;
  Bytes wrong_bytes_ = 0;
};

/// Splits `bytes` into `count` nearly equal lengths. It returns fewer if a length would be zero.
std::vector<Bytes> segment_lengths(Bytes bytes, int count);

}  // namespace weft
