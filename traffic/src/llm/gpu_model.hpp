#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// An amount of computing on one GPU.
struct GpuWork {
  double operations = 0;    ///< floating-point operations in matrix products
  double memory_bytes = 0;  ///< bytes that the kernels between the products read and write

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

  /// The time that some work takes. Throws ValueError if that is too long to simulate.
  Picoseconds time_of(const GpuWork& work) const;

  double peak_flops;  ///< operations per second
  double efficiency;
  std::optional<BitsPerSecond> memory_rate;
  bool fuses_attention;
  Recomputation recomputation = Recomputation::kNone;
  double element_bytes;  ///< the size of an activation or a weight
  double gradient_bytes;
};

}  // namespace weft
