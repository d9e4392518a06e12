#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// The read side of an adapter's DMA engine. sv/dma_engine.sv describes the ports.
template <unsigned Tags, unsigned AddressBits, unsigned LengthBits>
class DmaEngine : public sc_module {
 public:
  using Address = Bits<AddressBits>;
  using Length = Bits<LengthBits>;
  using Size = Bits<13>;
  using Tag = Bits<index_bits(Tags)>;
  using Count = Bits<index_bits(Tags + 1)>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<3>> max_request_i{"max_request_i"};
  sc_in<Count> tag_limit_i{"tag_limit_i"};
  sc_in<bool> descriptor_valid_i{"descriptor_valid_i"};
  sc_out<bool> descriptor_ready_o{"descriptor_ready_o"};
  sc_in<Address> descriptor_address_i{"descriptor_address_i"};
  sc_in<Length> descriptor_bytes_i{"descriptor_bytes_i"};
  sc_in<Length> descriptor_offset_i{"descriptor_offset_i"};
  sc_out<bool> request_valid_o{"request_valid_o"};
  sc_in<bool> request_ready_i{"request_ready_i"};
  sc_out<Address> request_address_o{"request_address_o"};
  sc_out<Size> request_bytes_o{"request_bytes_o"};
  sc_out<Tag> request_tag_o{"request_tag_o"};
  sc_in<bool> completion_valid_i{"completion_valid_i"};
  sc_in<Tag> completion_tag_i{"completion_tag_i"};
  sc_in<Size> completion_bytes_i{"completion_bytes_i"};
  sc_out<bool> write_valid_o{"write_valid_o"};
  sc_out<Length> write_offset_o{"write_offset_o"};
  sc_out<bool> unexpected_o{"unexpected_o"};
  sc_out<bool> done_o{"done_o"};

  SC_HAS_PROCESS(DmaEngine);
  explicit DmaEngine(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(drive_request);
    sensitive << max_request_i << tag_limit_i << request_ready_i << address_ << bytes_left_
              << next_tag_ << tags_held_;
    SC_CTHREAD(run, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kPageBytes = 4096;

  static Tag tag_after(Tag tag) { return tag == Tags - 1 ? Tag(0) : Tag(tag + 1); }

  Size request_bytes() {
    const Bits<3> code = max_request_i.read();
    const Size most = code < 5 ? Size(128U << code) : Size(kPageBytes);
    const Size page = kPageBytes - (address_.read() & (kPageBytes - 1));
    const Size room = page < most ? page : most;
    return bytes_left_.read() <= room ? Size(bytes_left_.read()) : room;
  }

  bool has_request() { return bytes_left_.read() != 0 && tags_held_.read() < tag_limit_i.read(); }

  bool wants_descriptor() {
    const bool is_last = request_bytes() == bytes_left_.read();
    const bool is_valid = has_request();
    return bytes_left_.read() == 0 || (is_valid && request_ready_i.read() && is_last);
  }

  void drive_request() {
    request_valid_o = has_request();
    request_address_o = address_.read();
    request_bytes_o = request_bytes();
    request_tag_o = next_tag_.read();
    descriptor_ready_o = wants_descriptor();
  }

  void run() {
    address_ = 0;
    bytes_left_ = 0;
    offset_ = 0;
    next_tag_ = 0;
    oldest_tag_ = 0;
    tags_held_ = 0;
    for (unsigned tag = 0; tag < Tags; ++tag) is_awaited_[tag] = false;
    write_valid_o = false;
    write_offset_o = 0;
    unexpected_o = false;
    done_o = false;
    wait();
    while (true) {
      // In this order each step sees the tags as they were before the edge.
      const bool retires = retire();
      place_completion();
      const bool issues = has_request() && request_ready_i.read();
      if (issues) issue();
      tags_held_ = Count(tags_held_.read() + (issues ? 1U : 0U) - (retires ? 1U : 0U));
      if (wants_descriptor() && descriptor_valid_i.read()) {
        address_ = descriptor_address_i.read();
        bytes_left_ = descriptor_bytes_i.read();
        offset_ = descriptor_offset_i.read();
      }
      wait();
    }
  }

  bool retire() {
    const bool retires = tags_held_.read() != 0 && !is_awaited_[oldest_tag_];
    done_o = retires && ends_descriptor_[oldest_tag_];
    if (retires) oldest_tag_ = tag_after(oldest_tag_);
    return retires;
  }

  void place_completion() {
    const Tag tag = completion_tag_i.read();
    const Size bytes = completion_bytes_i.read();
    const bool is_expected =
        completion_valid_i.read() && tag < Tags && is_awaited_[tag] && bytes <= awaited_bytes_[tag];
    write_valid_o = is_expected;
    unexpected_o = completion_valid_i.read() && !is_expected;
    if (is_expected) {
      write_offset_o = next_offset_[tag];
      is_awaited_[tag] = bytes != awaited_bytes_[tag];
      awaited_bytes_[tag] -= bytes;
      next_offset_[tag] += bytes;
    }
  }

  void issue() {
    const Tag tag = next_tag_.read();
    const Size bytes = request_bytes();
    is_awaited_[tag] = true;
    ends_descriptor_[tag] = bytes == bytes_left_.read();
    awaited_bytes_[tag] = bytes;
    next_offset_[tag] = offset_;
    next_tag_ = tag_after(tag);
    address_ = Address(address_.read() + bytes);
    bytes_left_ = Length(bytes_left_.read() - bytes);
    offset_ += bytes;
  }

  // The remainder of the current descriptor.
  sc_signal<Address> address_{"address"};
  sc_signal<Length> bytes_left_{"bytes_left"};
  Length offset_;

  sc_signal<Tag> next_tag_{"next_tag"};
  Tag oldest_tag_;
  sc_signal<Count> tags_held_{"tags_held"};

  // The state of each tag.
  std::array<bool, Tags> is_awaited_{};
  std::array<bool, Tags> ends_descriptor_{};
  std::array<Size, Tags> awaited_bytes_;
  std::array<Length, Tags> next_offset_;
};

}  // namespace weft::rtl
