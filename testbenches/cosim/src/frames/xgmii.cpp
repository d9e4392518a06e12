// The driver and the monitor for 64-bit XGMII. Each edge carries a word of eight byte lanes, and
// the stream includes the preamble, the FCS and the gap.

#include <algorithm>
#include <array>
#include <utility>

#include <weft/wire/frame_codec.hpp>

#include "streams.hpp"

namespace weft {
namespace {

constexpr int kLanes = XgmiiPins::kBytes;
constexpr std::uint8_t kIdleCharacter = 0x07;
constexpr std::uint8_t kSequenceCharacter = 0x9C;
constexpr std::uint8_t kStartCharacter = 0xFB;
constexpr std::uint8_t kTerminateCharacter = 0xFD;
constexpr std::uint8_t kErrorCharacter = 0xFE;
/// The start character takes the place of the preamble's first byte.
constexpr std::array<std::uint8_t, 8> kPreamble{
    kStartCharacter, 0x55, 0x55, 0x55, 0x55, 0x55, 0x55, 0xD5};
constexpr std::int64_t kStartAlignment = 4;
constexpr std::int64_t kMeanGapBytes = 12;
/// The minimum gap that a receiver must accept, including the terminate character.
constexpr std::int64_t kMinGapBytes = 5;

/// Puts frames on an XGMII input. A byte's place is its index in the stream. A frame starts at the
/// first aligned place at or after its exact place. So gaps are 9 to 15 bytes, and the stream keeps
/// the link's rate.
class XgmiiDriver final : public StreamDriver {
 public:
  explicit XgmiiDriver(const StreamContext& context)
      : pins_(*context.pins.xgmii()), period_ps_(context.period_ps()) {
    put_word();
  }

  /// The word at an edge holds the bytes that arrived in the period before that edge.
  void start(FramePtr frame, Picoseconds now) override {
    frame_ = std::move(frame);
    const Picoseconds into_word_ps = std::max<Picoseconds>(0, frame_->head_ps - (now - period_ps_));
    exact_end_ = std::max(exact_end_, place_ + kLanes * into_word_ps / period_ps_);
    first_place_ = divide_up(exact_end_, kStartAlignment) * kStartAlignment;

    characters_.assign(kPreamble.begin(), kPreamble.end());
    Octets octets = frame_->octets;
    append_link_crc(Protocol::kRoce, octets);
    characters_.insert(characters_.end(), octets.begin(), octets.end());
    exact_end_ += static_cast<std::int64_t>(characters_.size()) + kMeanGapBytes;
    characters_.push_back(kTerminateCharacter);
  }

  void drive(Picoseconds /*now*/) override {
    put_word();
    place_ += kLanes;
  }

  FramePtr sample() override {
    if (!frame_ || place_ < first_place_ + size()) return nullptr;
    characters_.clear();
    return std::move(frame_);
  }

 private:
  std::int64_t size() const { return static_cast<std::int64_t>(characters_.size()); }

  void put_word() {
    std::uint64_t control = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      const std::int64_t at = place_ + lane - first_place_;
      const bool is_inside = at >= 0 && at < size();
      std::uint8_t character = is_inside ? characters_[at] : kIdleCharacter;
      if (is_inside && at == size() - 2 && frame_->packet.is_corrupt) {
        character = static_cast<std::uint8_t>(~character);
        frame_->has_bad_fcs = true;
      }
      pins_.data.bytes()[lane] = character;
      if (at <= 0 || at >= size() - 1) control |= 1U << lane;
    }
    pins_.control.set(control);
  }

  XgmiiPins pins_;
  Picoseconds period_ps_;
  Octets characters_;
  std::int64_t place_ = 0;  ///< the place of the next word
  std::int64_t first_place_ = 0;
  std::int64_t exact_end_ = 0;  ///< the place after the last frame and its mean gap
};

class XgmiiMonitor final : public StreamMonitor {
 public:
  explicit XgmiiMonitor(const StreamContext& context)
      : rtl_(context.rtl), pins_(*context.pins.xgmii()), period_ps_(context.period_ps()) {}

  void drive(Picoseconds /*now*/, bool /*has_room*/) override {}

  /// No word can end one frame and start another, since the gap would be too short.
  Progress sample(Picoseconds now) override {
    const std::uint64_t control = pins_.control.get();
    const std::uint8_t* word = pins_.data.bytes();
    const bool was_mid_frame = is_mid_frame_;
    for (int lane = 0; lane < kLanes && !rtl_.has_failed(); ++lane) {
      const bool is_control = (control >> lane & 1) != 0;
      if (is_mid_frame_) {
        take_in_frame(lane, is_control, word[lane]);
      } else {
        take_in_gap(lane, is_control, word[lane], now);
      }
    }
    if (rtl_.has_failed()) return Progress::kNone;
    return is_mid_frame_ ? Progress::kBytes : was_mid_frame ? Progress::kEnd : Progress::kNone;
  }

 private:
  void take_in_gap(int lane, bool is_control, std::uint8_t character, Picoseconds now) {
    if (lane % kStartAlignment == 0)
      is_ordered_set_ = is_control && character == kSequenceCharacter;
    if (is_control && character == kStartCharacter) {
      if (lane % kStartAlignment != 0) return refuse(lane, "starts a frame, as only 0 and 4 may");
      if (gap_bytes_ < kMinGapBytes)
        return refuse(lane, fmt::format("starts a frame after a gap of {} B, and the least is {}",
                                        gap_bytes_, kMinGapBytes));
      begin_frame(now + period_ps_ * lane / kLanes, rtl_.cycle() + 1);
      preamble_bytes_ = 1;
      return;
    }
    // A design's registers may take some cycles to fill with idles after the reset.
    const bool is_idle =
        is_control && (character == kIdleCharacter || character == kErrorCharacter);
    has_idled_ = has_idled_ || is_idle;
    if (!is_idle && !is_ordered_set_ && has_idled_)
      refuse(lane, fmt::format("has the {} {:#04x} outside a frame",
                               is_control ? "control character" : "data", character));
    ++gap_bytes_;
  }

  void take_in_frame(int lane, bool is_control, std::uint8_t character) {
    if (preamble_bytes_ < kPreamble.size()) {
      if (const std::uint8_t expected = kPreamble[preamble_bytes_++];
          is_control || character != expected)
        refuse(lane,
               fmt::format("has {:#04x} where the preamble has {:#04x}", character, expected));
    } else if (!is_control || character == kErrorCharacter) {
      frame_.is_bad = frame_.is_bad || is_control;
      frame_.octets.push_back(character);
      if (frame_.octets.size() > kLongestFrameBytes) refuse(lane, "goes on with an endless frame");
    } else if (character == kTerminateCharacter || frame_.is_bad) {
      frame_.is_bad = !strip_link_crc(Protocol::kRoce, frame_.octets) || frame_.is_bad;
      is_mid_frame_ = false;
      gap_bytes_ = 1;
    } else {
      refuse(lane, fmt::format("has the control character {:#04x} in a frame that has not been "
                               "terminated",
                               character));
    }
  }

  void refuse(int lane, const std::string& problem) {
    rtl_.fail(fmt::format("lane {} of {} and {} {}", lane, pins_.data.name(), pins_.control.name(),
                          problem));
  }

  RtlInstance& rtl_;
  XgmiiPins pins_;
  Picoseconds period_ps_;
  std::size_t preamble_bytes_ = 0;
  std::int64_t gap_bytes_ = kMeanGapBytes;
  bool is_ordered_set_ = false;
  bool has_idled_ = false;
};

}  // namespace

std::unique_ptr<StreamDriver> make_xgmii_driver(const StreamContext& context) {
  return std::make_unique<XgmiiDriver>(context);
}

std::unique_ptr<StreamMonitor> make_xgmii_monitor(const StreamContext& context) {
  return std::make_unique<XgmiiMonitor>(context);
}

}  // namespace weft
