#include "vector_log.hpp"

#include <iterator>
#include <utility>

namespace weft {
namespace {

std::vector<PinField> payload_of(const AxisPins& pins) {
  std::vector<PinField> fields{pins.last};
  for (const auto& field : {pins.is_bad, pins.destination, pins.strobe, pins.keep}) {
    if (field) fields.push_back(*field);
  }
  fields.push_back(pins.data);
  return fields;
}

/// Returns the fields in hexadecimal. Each field is padded to a whole number of digits.
std::string values_of(const std::vector<PinField>& fields) {
  std::string text;
  for (const PinField& field : fields) {
    if (!text.empty()) text += '_';
    for (int from = (field.width() - 1) / 64 * 64; from >= 0; from -= 64) {
      fmt::format_to(std::back_inserter(text), "{:0{}x}", field.get(from),
                     (std::min(64, field.width() - from) + 3) / 4);
    }
  }
  return text;
}

}  // namespace

VectorLog::VectorLog(const FrameDesign& design)
    : rtl_(design.rtl), reset_end_ps_(rtl_.time_ps()), end_ps_(reset_end_ps_) {
  for (std::size_t id = 0; id < design.ports.size(); ++id) {
    const std::string number = std::to_string(id);
    if (const auto& input = design.ports[id].input) {
      const XgmiiPins* xgmii = input->xgmii();
      stimuli_.push_back(
          {"in" + number, input->clock,
           xgmii != nullptr ? std::vector{xgmii->control, xgmii->data} : payload_of(*input->axis()),
           input->axis()});
    }
    if (const auto& output = design.ports[id].output) {
      expected_[static_cast<PortId>(id)] = {"out" + number, &*output};
      if (output->has_ready())
        stimuli_.push_back({"ready" + number, output->clock, {*output->axis()->ready}});
    }
  }
  std::vector<PinField> pause_fields;
  for (const auto& pin : {design.pause_pins.acknowledged, design.pause_pins.wanted}) {
    if (pin) pause_fields.emplace_back(*pin, 0, 1);
  }
  if (!pause_fields.empty()) stimuli_.push_back({"pfc", stimuli_.front().clock, pause_fields});
  if (design.registers)
    stimuli_.push_back({"registers", design.registers->clock(), design.registers->inputs()});

  for (Stimulus& stimulus : stimuli_) {
    if (stimulus.handshake == nullptr)
      stimulus.text = "0 " + (stimulus.last_values = values_of(stimulus.fields)) + "\n";
  }
}

void VectorLog::note_edge() {
  is_full_ = text_bytes_ >= kMaxBytes;
  if (is_full_ || has_noted_failure_) return;
  end_ps_ = rtl_.next_edge_ps();
  last_cycle_ = rtl_.next_edge(0);
  for (Stimulus& stimulus : stimuli_) {
    if ((rtl_.rising_clocks() >> stimulus.clock & 1U) == 0) continue;
    if (const AxisPins* pins = stimulus.handshake) {
      const bool is_valid = pins->valid.get() != 0;
      const bool waits = is_valid && pins->ready && pins->ready->get() == 0;
      if (std::exchange(stimulus.is_waiting, waits) || !is_valid) continue;
    }
    std::string values = values_of(stimulus.fields);
    if (stimulus.handshake == nullptr && values == stimulus.last_values) continue;
    const std::string line = fmt::format("{} {}\n", rtl_.next_edge(stimulus.clock), values);
    stimulus.text += line;
    stimulus.last_values = std::move(values);
    text_bytes_ += static_cast<Bytes>(line.size());
  }
}

void VectorLog::note_frame(PortId port, const OutboundBytes& frame) {
  expect(port, 0, frame.is_bad, frame.octets);
}

void VectorLog::note_failure(const std::vector<FramePtr>& owed) {
  if (std::exchange(has_noted_failure_, true)) return;
  for (const FramePtr& frame : owed) {
    if (frame->exits.size() == 1)
      expect(frame->exits.front(), 1 + frame->ingress * kServiceLevels + frame->lane, false,
             frame->octets);
  }
}

void VectorLog::expect(PortId port, int group, bool is_bad, const Octets& octets) {
  if (is_full_) return;
  Expected& output = expected_.at(port);
  const std::string line =
      fmt::format("{} {:d} {} {:02x}\n", group, is_bad, octets.size(), fmt::join(octets, " "));
  output.text += line;
  ++output.frames;
  output.bytes += static_cast<Bytes>(octets.size());
  text_bytes_ += static_cast<Bytes>(line.size());
}

}  // namespace weft
