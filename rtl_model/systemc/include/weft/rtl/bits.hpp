#pragma once

// Types and helpers that the synthesizable blocks share. The blocks use only the subset of SystemC
// that Intel's SystemC Compiler accepts.

#include <type_traits>

#include <systemc>

namespace weft::rtl {

using sc_core::sc_in;
using sc_core::sc_module;
using sc_core::sc_module_name;
using sc_core::sc_out;
using sc_core::sc_signal;
using sc_core::sc_vector;

/// An unsigned vector of any width.
template <unsigned Width>
using Bits = std::conditional_t<Width <= 64, sc_dt::sc_uint<Width>, sc_dt::sc_biguint<Width>>;

/// The number of bits in an index into `count` items. It is at least 1.
constexpr unsigned index_bits(unsigned count) {
  unsigned bits = 1;
  while ((1U << bits) < count) ++bits;
  return bits;
}

/// Returns `vector[index * Width +: Width]`, in SystemVerilog's notation.
template <unsigned Width, class Vector>
Bits<Width> field(const Vector& vector, unsigned index) {
  return Bits<Width>(vector >> (index * Width));
}

/// Returns a vector that has `value` at `[index * Width +: Width]`, and zeros elsewhere.
template <unsigned VectorWidth, unsigned Width>
Bits<VectorWidth> placed(const Bits<Width>& value, unsigned index) {
  return Bits<VectorWidth>(Bits<VectorWidth>(value) << (index * Width));
}

}  // namespace weft::rtl
