#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/base/released.hpp>
#include <weft/base/units.hpp>
#include <weft/wire/address.hpp>
#include <weft/wire/atomic.hpp>

namespace weft {

/// The fields of a packet that describe the message to which the packet belongs.
struct MessageHeader {
  std::uint64_t message_id = 0;  ///< the sender's own number for the message
  Bytes message_bytes = 0;
  Bytes offset = 0;  ///< within the message, of this packet's data or of the data that it requests
  std::uint64_t address = 0;  ///< the message's address in the responder's memory
  /// earlier sends on this connection; selects a send's receive buffer
  std::int64_t sends_before = 0;
  std::int64_t read_packets = 0;  ///< how many responses a read request asks for
  bool moves_bytes = false;
  bool tells_receiver = false;
  /// In an atomic request: the requester has finished with every packet that is more than this many
  /// packets earlier.
  std::uint32_t open_packets = UINT32_MAX;
  Atomic atomic{};
};

/// The optional part of a packet, which is allocated only when it is needed. For example, the
/// packets of a write that moves no real data have no payload block. The last packet does have one
/// if the receiver is to be notified.
struct PayloadBlock {
  MessageHeader header{};
  std::vector<std::uint8_t> bytes{};  ///< empty unless real data is moved
  /// For a transport whose own header does not fit in Packet::transport_word.
  std::vector<std::uint8_t> transport_header{};
  Pkey pkey = kDefaultPkey;
  /// the block exists only to carry `pkey`; the receiver removes it
  bool is_only_for_pkey = false;

  template <class Header>
  void set_transport_header(const Header& value) {
    static_assert(std::is_trivially_copyable_v<Header>);
    transport_header.resize(sizeof value);
    std::memcpy(transport_header.data(), &value, sizeof value);
  }

  /// Reads the transport's header, which must have been set with the same type.
  template <class Header>
  Header get_transport_header() const {
    Header value;
    std::memcpy(&value, transport_header.data(), sizeof value);
    return value;
  }
};

/// A reference-counted pointer from a packet to its PayloadBlock. Copies of a packet share the
/// block, and the last copy frees it, so code that drops a packet has nothing to free.
class PayloadPtr {
 public:
  PayloadPtr() = default;
  PayloadPtr(const PayloadPtr& other) : node_(other.node_) {
    if (node_ != nullptr) ++node_->owners;
  }
  PayloadPtr(PayloadPtr&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  PayloadPtr& operator=(PayloadPtr other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~PayloadPtr() {
    if (node_ != nullptr) release(node_);
  }

  explicit operator bool() const { return node_ != nullptr; }
  const PayloadBlock* get() const { return node_; }
  const PayloadBlock& operator*() const { return *node_; }
  const PayloadBlock* operator->() const { return node_; }

  /// Returns the block for writing. If other packets share the block, it is copied first.
  PayloadBlock& edit();

 private:
  friend class PayloadPool;
  struct Store;

  struct Node : PayloadBlock {
    Store* store = nullptr;
    std::uint32_t owners = 0;
  };

  static PayloadPtr take_from(Store& store);
  [[gnu::noinline]] static void release(Node* node);

  Node* node_ = nullptr;
};

/// Allocates a partition's payload blocks, and reuses those that are freed. A block may outlive its
/// pool.
class PayloadPool : public ReleasedMembers<PayloadPool> {
 public:
  PayloadPool();
  PayloadPool(const PayloadPool&) = delete;
  PayloadPool& operator=(const PayloadPool&) = delete;
  ~PayloadPool();

  /// Allocates an empty block.
  PayloadPtr make() { return PayloadPtr::take_from(*store_); }

  /// The number of this pool's blocks that packets still hold.
  std::int64_t size() const;

 private:
  PayloadPtr::Store* store_;
};

}  // namespace weft
