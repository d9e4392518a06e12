#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// Some computing on one GPU.
struct GpuWork {
  double operations = 0;    ///< of matrix products
  double memory_bytes = 0;  ///< that the kernels between those read and write

  GpuWork operator+(const GpuWork& other) const {
    return {operations + other.operations, memory_bytes + other.memory_bytes};
  }
  GpuWork operator*(double factor) const { return {operations * factor, memory_bytes * factor}; }
};

/// How a GPU computes, and how fast.
struct GpuModel {
  enum class Recomputation : std::uint8_t { kNone, kSelective, kFull };

  /// Throws InputError.
  explicit GpuModel(const SourceContext& context);

  /// Throws ValueError if it is too long to simulate.
  Picoseconds time_of(const GpuWork& work) const;

  double peak_flops;  ///< a second
  double efficiency;
  std::optional<BitsPerSecond> memory_rate;
  bool fuses_attention;
  Recomputation recomputation = Recomputation::kNone;
  double element_bytes;  ///< of an activation or a weight
  double gradient_bytes;
};

}  // namespace weft
