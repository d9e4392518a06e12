#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// Reads the headers of Ethernet frames. sv/frame_parser.sv describes the ports.
template <unsigned FrameBeats>
class FrameParser : public sc_module {
 public:
  using Beat = Bits<index_bits(FrameBeats)>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<bool> beat_valid_i{"beat_valid_i"};
  sc_out<bool> beat_ready_o{"beat_ready_o"};
  sc_in<Bits<336>> beat_data_i{"beat_data_i"};
  sc_in<Bits<64>> beat_keep_i{"beat_keep_i"};
  sc_in<bool> beat_is_last_i{"beat_is_last_i"};
  sc_in<bool> beat_is_bad_i{"beat_is_bad_i"};
  sc_out<Beat> beat_index_o{"beat_index_o"};
  sc_out<bool> frame_valid_o{"frame_valid_o"};
  sc_in<bool> frame_ready_i{"frame_ready_i"};
  sc_out<Bits<2>> kind_o{"kind_o"};
  sc_out<Bits<14>> bytes_o{"bytes_o"};
  sc_out<Bits<3>> priority_o{"priority_o"};
  sc_out<bool> is_ecn_capable_o{"is_ecn_capable_o"};
  sc_out<Bits<32>> destination_o{"destination_o"};
  sc_out<Bits<16>> hash_o{"hash_o"};
  sc_out<Bits<8>> pause_enabled_o{"pause_enabled_o"};
  sc_out<Bits<128>> pause_quanta_o{"pause_quanta_o"};

  SC_HAS_PROCESS(FrameParser);
  explicit FrameParser(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(drive_ready);
    sensitive << has_ended_ << frame_valid_o << frame_ready_i;
    SC_CTHREAD(parse, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kPacket = 0;
  static constexpr unsigned kPause = 1;
  static constexpr unsigned kMalformed = 2;
  static constexpr unsigned kBodyWords = 12;

  void drive_ready() {
    beat_ready_o = !has_ended_.read() || !frame_valid_o.read() || frame_ready_i.read();
  }

  void parse() {
    has_ended_ = false;
    beat_index_o = 0;
    frame_valid_o = false;
    kind_o = 0;
    bytes_o = 0;
    priority_o = 0;
    is_ecn_capable_o = false;
    destination_o = 0;
    hash_o = 0;
    pause_enabled_o = 0;
    pause_quanta_o = 0;
    wait();
    while (true) {
      if (frame_ready_i.read()) frame_valid_o = false;
      if (beat_ready_o.read()) {
        if (has_ended_.read()) describe();
        has_ended_ = beat_valid_i.read() && beat_is_last_i.read();
        if (beat_valid_i.read()) collect();
      }
      wait();
    }
  }

  /// The big-endian word at this byte offset in the first beat.
  Bits<16> word_at(unsigned byte) {
    return Bits<16>(Bits<16>(field<8>(beat_data_i.read(), byte)) << 8 |
                    field<8>(beat_data_i.read(), byte + 1));
  }

  void collect() {
    const Beat index = beat_index_o.read();
    if (index == 0) {
      is_to_pause_address_ = word_at(0) == 0x0180U && word_at(2) == 0xC200U && word_at(4) == 1U;
      is_tagged_ = word_at(12) == 0x8100U;
      tag_priority_ = word_at(14) >> 13;
      type_ = is_tagged_ ? word_at(16) : word_at(12);
      for (unsigned word = 0; word < kBodyWords; ++word)
        body_[word] = is_tagged_ ? word_at(18 + 2 * word) : word_at(14 + 2 * word);
      is_spoilt_ = false;
    }
    const Bits<64> keep = beat_keep_i.read();
    if (beat_is_last_i.read()) {
      Bits<6> last_byte = 0;
      for (unsigned step = 0; step < 6; ++step) {
        const Bits<6> further = last_byte | 32U >> step;
        if (keep[further.to_uint()]) last_byte = further;
      }
      const Bits<64> without_gaps = Bits<64>(~Bits<64>(0)) >> (63U - last_byte.to_uint());
      is_spoilt_ = is_spoilt_ || beat_is_bad_i.read() || keep != without_gaps;
      bytes_ = 64U * index.to_uint() + last_byte.to_uint() + 1U;
      beat_index_o = 0;
    } else {
      is_spoilt_ = is_spoilt_ || index == FrameBeats - 1 || Bits<64>(~keep) != 0;
      if (index != FrameBeats - 1) beat_index_o = Beat(index + 1U);
    }
  }

  void describe() {
    Bits<128> quanta = 0;
    for (unsigned priority = 0; priority < 8; ++priority)
      quanta |= placed<128, 16>(body_[2 + priority], priority);
    frame_valid_o = true;
    kind_o = kind_of_frame();
    bytes_o = bytes_;
    priority_o = is_tagged_ ? tag_priority_ : Bits<3>(body_[0] >> 5);
    is_ecn_capable_o = Bits<2>(body_[0]) != 0;
    destination_o = Bits<32>(Bits<32>(body_[8]) << 16 | body_[9]);
    hash_o = hash();
    pause_enabled_o = Bits<8>(body_[1]);
    pause_quanta_o = quanta;
  }

  Bits<2> kind_of_frame() {
    Bits<20> sum = 0;
    for (unsigned word = 0; word < 10; ++word) sum += body_[word];
    const Bits<17> folded = Bits<17>(Bits<16>(sum)) + (sum >> 16);
    const bool is_whole = !is_spoilt_ && bytes_ >= 60U;
    const bool is_packet = type_ == 0x0800U && body_[0] >> 8 == 0x45U && folded == 0xFFFFU &&
                           body_[1].to_uint() + (is_tagged_ ? 18U : 14U) <= bytes_.to_uint();
    const bool is_pause = type_ == 0x8808U && is_to_pause_address_ && body_[0] == 0x0101U;
    return is_whole && is_packet ? kPacket : is_whole && is_pause ? kPause : kMalformed;
  }

  Bits<16> hash() {
    Bits<16> crc = 0;
    for (unsigned word = 6; word < kBodyWords; ++word) {
      crc ^= body_[word];
      for (unsigned step = 0; step < 16; ++step) {
        const bool carries = crc[15];
        crc <<= 1;
        if (carries) crc ^= 0x1021U;
      }
    }
    return crc;
  }

  sc_signal<bool> has_ended_{"has_ended"};
  // Fields of the frame that is arriving, or has just ended.
  bool is_to_pause_address_ = false;
  bool is_tagged_ = false;
  bool is_spoilt_ = false;
  Bits<3> tag_priority_;
  Bits<16> type_;
  std::array<Bits<16>, kBodyWords> body_;  ///< what follows the EtherType
  Bits<14> bytes_;
};

}  // namespace weft::rtl
