#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// Marks or trims an IPv4 packet. sv/frame_editor.sv describes the ports.
template <unsigned HeaderBytes>
class FrameEditor : public sc_module {
 public:
  using Header = Bits<8 * HeaderBytes>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<bool> in_valid_i{"in_valid_i"};
  sc_out<bool> in_ready_o{"in_ready_o"};
  sc_in<Header> header_i{"header_i"};
  sc_in<bool> marks_i{"marks_i"};
  sc_in<bool> trims_i{"trims_i"};
  sc_in<Bits<6>> trimmed_dscp_i{"trimmed_dscp_i"};
  sc_in<Bits<14>> trimmed_bytes_i{"trimmed_bytes_i"};
  sc_out<bool> out_valid_o{"out_valid_o"};
  sc_in<bool> out_ready_i{"out_ready_i"};
  sc_out<Header> header_o{"header_o"};
  sc_out<bool> is_marked_o{"is_marked_o"};

  SC_HAS_PROCESS(FrameEditor);
  explicit FrameEditor(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(drive_ready);
    sensitive << out_valid_o << out_ready_i;
    SC_CTHREAD(edit_headers, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kWords = HeaderBytes / 2;
  // Indices of 16-bit words in a frame that has no VLAN tag.
  static constexpr unsigned kType = 6;
  static constexpr unsigned kService = 7;
  static constexpr unsigned kLength = 8;
  static constexpr unsigned kChecksum = 12;

  void drive_ready() { in_ready_o = !out_valid_o.read() || out_ready_i.read(); }

  void edit_headers() {
    out_valid_o = false;
    header_o = 0;
    is_marked_o = false;
    wait();
    while (true) {
      if (in_ready_o.read()) out_valid_o = in_valid_i.read();
      if (in_ready_o.read() && in_valid_i.read()) edit();
      wait();
    }
  }

  static Bits<16> swapped(const Bits<16>& word) { return Bits<16>(word << 8 | word >> 8); }

  void edit() {
    std::array<Bits<16>, kWords> words;
    for (unsigned word = 0; word < kWords; ++word)
      words[word] = swapped(field<16>(header_i.read(), word));
    const bool is_tagged = words[kType] == 0x8100U;
    const unsigned tag_words = is_tagged ? 2U : 0U;
    const Bits<16> old_service = words[kService + tag_words];
    const Bits<16> old_length = words[kLength + tag_words];
    const bool marks = marks_i.read() && (Bits<2>(old_service) == 1U || Bits<2>(old_service) == 2U);

    Bits<16> service = marks ? Bits<16>(old_service | 3U) : old_service;
    Bits<16> length = old_length;
    if (trims_i.read()) {
      service.range(7, 2) = trimmed_dscp_i.read();
      length = trimmed_bytes_i.read().to_uint() - 14U - 2U * tag_words;
      if (is_tagged) words[kType + 1].range(15, 13) = trimmed_dscp_i.read() >> 3;
    }
    if (marks || trims_i.read()) {
      Bits<19> sum = Bits<16>(~words[kChecksum + tag_words]);
      sum += Bits<16>(~old_service);
      sum += service;
      sum += Bits<16>(~old_length);
      sum += length;
      for (unsigned fold = 0; fold < 2; ++fold) sum = Bits<19>(Bits<16>(sum)) + (sum >> 16);
      words[kService + tag_words] = service;
      words[kLength + tag_words] = length;
      words[kChecksum + tag_words] = ~sum;
    }

    Header header = 0;
    for (unsigned word = 0; word < kWords; ++word)
      header |= placed<8 * HeaderBytes, 16>(swapped(words[word]), word);
    header_o = header;
    is_marked_o = marks;
  }
};

}  // namespace weft::rtl
