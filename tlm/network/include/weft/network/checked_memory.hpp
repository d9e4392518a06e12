#pragma once

#include <map>
#include <vector>

#include <weft/transport/work_request.hpp>

namespace weft {

/// The memory of all hosts, for messages that are verified. Each byte of a source is a hash of its
/// address, so sources take no room; a destination is a real buffer.
class CheckedMemory final : public HostMemory {
 public:
  /// Lays a message out at both ends. The poster's side is cut into segments with gaps between
  /// them. A payload, if there is one, gives the bytes and takes those that land.
  void lay_out(WorkRequest& work, int segments, const std::shared_ptr<MessageData>& payload = {});

  /// Compares a message that has landed with its source, and frees it.
  void check(RequestId id);

  /// Adds what has been checked elsewhere.
  void count(Bytes checked_bytes, Bytes wrong_bytes) {
    checked_bytes_ += checked_bytes;
    wrong_bytes_ += wrong_bytes;
  }

  /// Frees a message that will never land.
  void abandon(RequestId id);

  void read(const Segment& from, std::uint8_t* data) override;
  void write(const Segment& to, const std::uint8_t* data) override;

  Bytes checked_bytes() const { return checked_bytes_; }
  /// A byte that was never written is wrong.
  Bytes wrong_bytes() const { return wrong_bytes_; }

 private:
  struct Layout {
    Segments source;
    Segments destination;
    std::shared_ptr<MessageData> payload;
  };

  struct Buffer {
    Bytes bytes;
    std::vector<std::uint8_t> data{};  ///< made at the first write
    std::vector<bool> is_written{};
  };

  Segment allocate(Bytes bytes);

  std::uint64_t next_address_ = 0;
  std::map<RequestId, Layout> layouts_;
  std::map<std::uint64_t, Buffer> buffers_;                               ///< by address
  std::map<std::uint64_t, std::pair<const std::uint8_t*, Bytes>> given_;  ///< payloads, by address
  Bytes checked_bytes_ = 0;
  Bytes wrong_bytes_ = 0;
};

/// `count` nearly equal lengths, none of them zero, that add up to `bytes`.
std::vector<Bytes> segment_lengths(Bytes bytes, int count);

}  // namespace weft
