#pragma once

// Only the files that cmake/verilate.cmake writes include this.

#include <memory>
#include <string>
#include <vector>

#include <verilated.h>
#include <verilated_cov.h>
#include <verilated_fst_c.h>

#include <weft/pins/design.hpp>

namespace weft {

/// Adds a pin for each element of an unpacked array, named with the index that the RTL gives it.
/// Verilator stores the element of the lowest index first.
template <class Array>
void add_element_pins(std::vector<Pin>& pins, const std::string& name, Pin::Direction direction,
                      int width, int lowest_index, int count, Array& elements) {
  for (int place = 0; place < count; ++place)
    pins.emplace_back(name + "[" + std::to_string(lowest_index + place) + "]", direction, width,
                      &elements[place]);
}

template <class Storage>
Pin pin_of(const char* name, Pin::Direction direction, int width, Storage& storage) {
  return {name, direction, width, &storage};
}

template <class Model, bool kCanTrace>
class VerilatedInstance final : public Instance {
 public:
  explicit VerilatedInstance(std::vector<Pin> (*pins_of)(Model&)) {
    context_.threads(1);
    context_.traceEverOn(kCanTrace);
    model_ = std::make_unique<Model>(&context_, "");
    pins_ = pins_of(*model_);
  }

  VerilatedInstance(const VerilatedInstance&) = delete;
  VerilatedInstance& operator=(const VerilatedInstance&) = delete;

  /// A model's destructor removes its scopes from the context that this thread used last. That
  /// could be another instance's context, which may no longer exist.
  ~VerilatedInstance() override { Verilated::threadContextp(&context_); }

  std::vector<Pin>& pins() override { return pins_; }

  void evaluate() override {
    Verilated::threadContextp(&context_);
    model_->eval();
  }

  void open_waveform(const std::string& path) override {
    if constexpr (kCanTrace) {
      Verilated::threadContextp(&context_);
      waveform_ = std::make_unique<VerilatedFstC>();
      model_->trace(waveform_.get(), kTracedLevels);
      waveform_->open(path.c_str());
    }
  }

  void dump_waveform(std::uint64_t time_ps) override {
    if (waveform_) waveform_->dump(time_ps);
  }

  void close_waveform() override { waveform_.reset(); }

  void write_coverage(const std::string& path) override {
    Verilated::threadContextp(&context_);
    context_.coveragep()->write(path.c_str());
  }

 private:
  static constexpr int kTracedLevels = 99;

  VerilatedContext context_;
  std::unique_ptr<Model> model_;
  std::vector<Pin> pins_;
  std::unique_ptr<VerilatedFstC> waveform_;
};

}  // namespace weft
