#pragma once

#include <array>

#include <weft/rtl/float_unit.hpp>

namespace weft::rtl {

/// Combines two vectors element by element, in three stages. sv/reduction_alu.sv describes the
/// ports.
template <unsigned Words>
class ReductionAlu : public sc_module {
 public:
  using Vector = Bits<32 * Words>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<bool> operands_valid_i{"operands_valid_i"};
  sc_out<bool> operands_ready_o{"operands_ready_o"};
  sc_in<Bits<2>> format_i{"format_i"};
  sc_in<Bits<3>> operation_i{"operation_i"};
  sc_in<Vector> a_i{"a_i"};
  sc_in<Vector> b_i{"b_i"};
  sc_out<bool> result_valid_o{"result_valid_o"};
  sc_in<bool> result_ready_i{"result_ready_i"};
  sc_out<Vector> result_o{"result_o"};

  SC_HAS_PROCESS(ReductionAlu);
  explicit ReductionAlu(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(drive_handshake);
    sensitive << has_result_ << result_ready_i;
    SC_CTHREAD(advance, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  enum Format { kInt32, kFloat32, kBfloat16, kFloat16 };
  enum Operation { kSum, kMin, kMax, kAnd, kOr };

  using Word = Bits<32>;

  bool advances() { return !has_result_.read() || result_ready_i.read(); }

  void drive_handshake() {
    result_valid_o = has_result_.read();
    operands_ready_o = advances();
  }

  /// Runs the stages from last to first, so that each reads the previous cycle's value of the stage
  /// before it.
  void advance() {
    is_early_valid_ = false;
    is_delayed_valid_ = false;
    has_result_ = false;
    result_o = 0;
    wait();
    while (true) {
      if (advances()) {
        round_stage();
        add_stage();
        align_stage();
      }
      wait();
    }
  }

  void align_stage() {
    is_early_valid_ = operands_valid_i.read();
    early_source_ = operation_i.read() == kSum ? format_i.read() : Bits<2>(kInt32);
    for (unsigned word = 0; word < Words; ++word) {
      const Word a = field<32>(a_i.read(), word);
      const Word b = field<32>(b_i.read(), word);
      early_[word] = early_result(a, b);
      aligned_float32_[word] = Float32Unit::align(a, b);
    }
    for (unsigned half = 0; half < 2 * Words; ++half) {
      const Bits<16> a = field<16>(a_i.read(), half);
      const Bits<16> b = field<16>(b_i.read(), half);
      aligned_bfloat16_[half] = Bfloat16Unit::align(a, b);
      aligned_float16_[half] = Float16Unit::align(a, b);
    }
  }

  void add_stage() {
    is_delayed_valid_ = is_early_valid_;
    delayed_source_ = early_source_;
    for (unsigned word = 0; word < Words; ++word) {
      delayed_[word] = early_[word];
      added_float32_[word] = Float32Unit::add(aligned_float32_[word]);
    }
    for (unsigned half = 0; half < 2 * Words; ++half) {
      added_bfloat16_[half] = Bfloat16Unit::add(aligned_bfloat16_[half]);
      added_float16_[half] = Float16Unit::add(aligned_float16_[half]);
    }
  }

  void round_stage() {
    Vector result = 0;
    for (unsigned word = 0; word < Words; ++word) {
      Word sum = delayed_[word];
      if (delayed_source_ == kFloat32) {
        sum = Float32Unit::round(added_float32_[word]);
      } else if (delayed_source_ == kBfloat16) {
        sum.range(15, 0) = Bfloat16Unit::round(added_bfloat16_[2 * word]);
        sum.range(31, 16) = Bfloat16Unit::round(added_bfloat16_[2 * word + 1]);
      } else if (delayed_source_ == kFloat16) {
        sum.range(15, 0) = Float16Unit::round(added_float16_[2 * word]);
        sum.range(31, 16) = Float16Unit::round(added_float16_[2 * word + 1]);
      }
      result |= placed<32 * Words, 32>(sum, word);
    }
    has_result_ = is_delayed_valid_;
    if (is_delayed_valid_) result_o = result;
  }

  /// Computes any result other than a floating-point sum. These need only the first stage.
  Word early_result(Word a, Word b) {
    const Bits<3> operation = operation_i.read();
    Word result = a ^ b;
    if (operation == kSum) {
      result = a + b;
    } else if (operation == kMin || operation == kMax) {
      result = extrema(a, b, operation == kMax);
    } else if (operation == kAnd) {
      result = a & b;
    } else if (operation == kOr) {
      result = a | b;
    }
    return result;
  }

  Word extrema(Word a, Word b, bool wants_greater) {
    const bool is_a_greater = (a ^ 0x8000'0000U) > (b ^ 0x8000'0000U);
    Word result = is_a_greater == wants_greater ? a : b;
    if (format_i.read() == kFloat32) {
      result = Float32Unit::extremum(a, b, wants_greater);
    } else if (format_i.read() == kBfloat16) {
      result = extrema_of_halves<Bfloat16Unit>(a, b, wants_greater);
    } else if (format_i.read() == kFloat16) {
      result = extrema_of_halves<Float16Unit>(a, b, wants_greater);
    }
    return result;
  }

  template <class Unit>
  static Word extrema_of_halves(Word a, Word b, bool wants_greater) {
    Word result = 0;
    result.range(15, 0) = Unit::extremum(a.range(15, 0), b.range(15, 0), wants_greater);
    result.range(31, 16) = Unit::extremum(a.range(31, 16), b.range(31, 16), wants_greater);
    return result;
  }

  bool is_early_valid_ = false;
  Bits<2> early_source_;  ///< the format whose adders have the result, or else kInt32
  std::array<Word, Words> early_;
  std::array<Float32Unit::Aligned, Words> aligned_float32_;
  std::array<Bfloat16Unit::Aligned, 2 * Words> aligned_bfloat16_;
  std::array<Float16Unit::Aligned, 2 * Words> aligned_float16_;

  bool is_delayed_valid_ = false;
  Bits<2> delayed_source_;
  std::array<Word, Words> delayed_;
  std::array<Float32Unit::Added, Words> added_float32_;
  std::array<Bfloat16Unit::Added, 2 * Words> added_bfloat16_;
  std::array<Float16Unit::Added, 2 * Words> added_float16_;

  sc_signal<bool> has_result_{"has_result"};
};

}  // namespace weft::rtl
