#pragma once

#include <array>
#include <bitset>
#include <map>
#include <string>

#include <weft/transport/work_request.hpp>

namespace weft {

/// The memory of a modelled host, which an RTL adapter writes and reads. It starts as zeros.
class SparseMemory final : public HostMemory {
 public:
  /// The maximum number of pages that are stored. Writes to further pages are only counted.
  static constexpr std::size_t kMaxPages = 1024;

  void read(const Segment& from, std::uint8_t* data) override;
  void write(const Segment& to, const std::uint8_t* data) override;

  Bytes landed_bytes() const { return landed_bytes_; }
  bool has_overflowed() const { return has_overflowed_; }
  /// Returns the bytes that were written, in the format of $readmemh.
  std::string as_hex() const;

 private:
  static constexpr std::uint64_t kPageBytes = 4096;

  struct Page {
    std::array<std::uint8_t, kPageBytes> bytes{};
    std::bitset<kPageBytes> written{};
  };

  std::map<std::uint64_t, Page> pages_;
  Bytes landed_bytes_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace weft
