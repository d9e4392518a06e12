#include <algorithm>

#include <weft/base/random.hpp>
#include <weft/network/checked_memory.hpp>

#include "host_addresses.hpp"

namespace weft {
namespace {

constexpr std::uint64_t kGapBytes = 67;

}  // namespace

std::vector<Bytes> segment_lengths(Bytes bytes, int count) {
  std::vector<Bytes> lengths;
  for (Bytes left = std::min<Bytes>(count, bytes); left > 0; --left)
    bytes -= lengths.emplace_back(bytes / left);
  return lengths;
}

MemoryLayout CheckedMemory::allocate(HostId poster, WorkRequest& work, int segments) {
  work.local.clear();
  for (const Bytes length : segment_lengths(work.bytes, segments))
    work.local.push_back(next_segment(poster, length));
  const Segment remote = next_segment(poster, work.bytes);
  work.remote_address = remote.address;
  work.moves_bytes = true;
  if (work.operation == Operation::kRead) return {{remote}, work.local};
  return {work.local, {remote}};
}

void CheckedMemory::offer(RequestId id, const MemoryLayout& layout,
                          const std::shared_ptr<MessageData>& payload) {
  if (!payload) return;
  offered_[id] = {layout, payload};
  const std::uint8_t* data = payload->sent.data();
  for (const Segment& segment : layout.source) {
    given_[segment.address] = {data, segment.bytes};
    data += segment.bytes;
  }
}

void CheckedMemory::withdraw(RequestId id) {
  if (const auto held = offered_.extract(id)) {
    for (const Segment& segment : held.mapped().layout.source) given_.erase(segment.address);
  }
}

void CheckedMemory::expect(RequestId id, MemoryLayout layout,
                           std::shared_ptr<MessageData> payload) {
  for (const Segment& segment : layout.destination)
    buffers_.emplace(segment.address, Buffer{segment.bytes});
  expected_[id] = {std::move(layout), std::move(payload)};
}

void CheckedMemory::lay_out(WorkRequest& work, int segments,
                            const std::shared_ptr<MessageData>& payload, HostId poster) {
  const MemoryLayout layout = allocate(poster, work, segments);
  offer(work.id, layout, payload);
  expect(work.id, layout, payload);
}

void CheckedMemory::check(RequestId id) {
  constexpr Bytes kChunkBytes = 65'536;
  const auto& [layout, payload] = expected_.at(id);
  if (payload) {
    payload->landed = std::move(buffers_.at(layout.destination.front().address).data);
    payload->landed.resize(payload->sent.size());
    return abandon(id);
  }
  std::vector<std::uint8_t> expected(kChunkBytes);
  Bytes offset = 0;
  for (const Segment& segment : layout.destination) {
    Buffer& buffer = buffers_.at(segment.address);
    buffer.is_written.resize(static_cast<std::size_t>(segment.bytes));
    for (std::size_t place = 0; place < buffer.is_written.size();) {
      const Bytes chunk_bytes = std::min(kChunkBytes, segment.bytes - static_cast<Bytes>(place));
      for (const Segment& piece : slice(layout.source, offset, chunk_bytes)) {
        read(piece, expected.data());
        for (std::size_t i = 0; i < static_cast<std::size_t>(piece.bytes); ++i, ++place) {
          wrong_bytes_ += buffer.is_written[place] && buffer.data[place] == expected[i] ? 0 : 1;
        }
      }
      offset += chunk_bytes;
    }
  }
  checked_bytes_ += offset;
  abandon(id);
}

void CheckedMemory::abandon(RequestId id) {
  if (const auto held = expected_.extract(id)) {
    for (const Segment& segment : held.mapped().layout.destination) buffers_.erase(segment.address);
  }
}

void CheckedMemory::read(const Segment& from, std::uint8_t* data) {
  if (AtomicCounters::owns(from)) {
    const std::uint64_t word = counters.read(from.address);
    std::memcpy(data, &word, sizeof word);
    return;
  }
  if (const auto after = given_.upper_bound(from.address); after != given_.begin()) {
    const auto& [address, piece] = *std::prev(after);
    // A peer in RTL may ask for any bytes, even some outside the payload.
    if (const std::uint64_t offset = from.address - address;
        from.bytes <= piece.second &&
        offset <= static_cast<std::uint64_t>(piece.second - from.bytes)) {
      std::copy_n(piece.first + offset, count_of(from.bytes), data);
      return;
    }
  }
  std::uint64_t word = mix_bits(from.address / 8);
  for (std::uint64_t address = from.address;
       address < from.address + static_cast<std::uint64_t>(from.bytes); ++address) {
    if (address % 8 == 0) word = mix_bits(address / 8);
    *data++ = static_cast<std::uint8_t>(word >> (address % 8 * 8));
  }
}

void CheckedMemory::write(const Segment& to, const std::uint8_t* data) {
  if (AtomicCounters::owns(to)) return counters.write(to.address, word_at(data));
  const auto after = buffers_.upper_bound(to.address);
  if (after == buffers_.begin()) return;
  Buffer& buffer = std::prev(after)->second;
  const auto offset = static_cast<Bytes>(to.address - std::prev(after)->first);
  if (offset < 0 || offset > buffer.bytes - to.bytes) return;
  buffer.data.resize(static_cast<std::size_t>(buffer.bytes));
  buffer.is_written.resize(buffer.data.size());
  std::copy_n(data, count_of(to.bytes), buffer.data.begin() + offset);
  std::fill_n(buffer.is_written.begin() + offset, count_of(to.bytes), true);
}

Segment CheckedMemory::next_segment(HostId poster, Bytes bytes) {
  std::uint64_t& offset = allocated_bytes_[poster];
  offset += kGapBytes;
  const Segment segment{first_address_of(poster) + offset, bytes};
  offset += static_cast<std::uint64_t>(bytes);
  return segment;
}

}  // namespace weft
