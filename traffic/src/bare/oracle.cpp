#include "oracle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <weft/base/random.hpp>

namespace weft {
namespace {

bool rounds(std::uint64_t key) { return (key & 1) != 0; }

double power_of_half(std::uint64_t bits) { return 1.0 / static_cast<double>(1 << (bits & 7)); }

/// The kinds of term that an element which does not round can have.
enum class Terms : std::uint8_t { kNormal, kSubnormal, kOneInfinity, kTwoInfinities, kOneNan };

Terms terms_of(const CollectivePlan& plan, std::uint64_t key) {
  if (!combines_elements(plan.shape().collective)) return Terms::kNormal;
  const std::uint64_t sixteenth = key >> 60;
  if (sixteenth < 4) return Terms::kSubnormal;
  if (sixteenth == 4) return Terms::kOneInfinity;
  if (sixteenth == 5) return Terms::kOneNan;
  return sixteenth < 8 ? Terms::kTwoInfinities : Terms::kNormal;
}

}  // namespace

/// An all-gather's inputs are made up by block and not by rank, because a rank's block differs from
/// slice to slice.
Oracle::Buffer Oracle::input(Rank rank, std::int64_t slice) const {
  const Collective collective = plan_.shape().collective;
  const NumberFormat& format = reduction_.format;
  Span span = plan_.span_of(slice);
  Buffer buffer(span.count * format.bytes * (collective == Collective::kAllToAll ? 2 : 1));
  if (collective == Collective::kBroadcast && rank != 0) return buffer;
  if (collective == Collective::kAllGather) {
    rank = plan_.home_of(rank, slice);
    span = block_of(rank, slice);
  }
  for (std::int64_t element = span.first; element < span.first + span.count; ++element)
    format.store(operand(rank, key_of(slice, element)), &buffer[element * format.bytes]);
  if (collective == Collective::kAllToAll) {
    const Span own = block_of(rank, slice);
    std::copy_n(&buffer[own.first * format.bytes], own.count * format.bytes,
                &buffer[(span.count + own.first) * format.bytes]);
  }
  return buffer;
}

Oracle::Verdict Oracle::judge(Rank rank, std::int64_t slice, const Buffer& result) {
  const auto [collective, ranks] = std::pair(plan_.shape().collective, plan_.shape().ranks);
  const NumberFormat& format = reduction_.format;
  const std::int64_t elements = plan_.span_of(slice).count;
  const std::int64_t block = std::max<std::int64_t>(1, elements / ranks);
  const std::int64_t offset = collective == Collective::kAllToAll ? elements : 0;
  Reduced& reduced = reduced_[slice];
  const bool reduces = combines_elements(collective);
  for (std::int64_t element = 0; reduces && reduced.judged == 0 && element < elements; ++element) {
    const std::uint64_t key = key_of(slice, element);
    reduced.elements.push_back(format.is_float() ? reduce_floats(key) : reduce_integers(key));
  }

  const Span span = collective == Collective::kReduceScatter
                        ? block_of(plan_.home_of(rank, slice), slice)
                        : plan_.span_of(slice);
  Verdict verdict{span.count * format.bytes};
  for (std::int64_t element = span.first; element < span.first + span.count; ++element) {
    const std::uint64_t actual = format.load(&result[(offset + element) * format.bytes]);
    const Rank origin = collective == Collective::kBroadcast ? 0 : element / block;
    const std::int64_t place =
        collective == Collective::kAllToAll ? rank * block + element % block : element;
    const std::uint64_t expected =
        reduces ? expect_reduced(reduced, element, actual) : operand(origin, key_of(slice, place));
    verdict.wrong_bytes += actual == expected ? 0 : format.bytes;
    verdict.digest += mix_bits(key_of(slice, element) + actual);
  }
  if (++reduced.judged == ranks) reduced_.erase(slice);
  return verdict;
}

std::uint64_t Oracle::key_of(std::int64_t slice, std::int64_t element) const {
  return mix_bits(salt_ + static_cast<std::uint64_t>(slice * plan_.span_of(0).count + element));
}

std::uint64_t Oracle::operand(Rank rank, std::uint64_t key) const {
  const NumberFormat& format = reduction_.format;
  if (format.is_float()) return format.bits_of(float_operand(rank, key));
  // With random bits from every rank, an `and` would always be 0. So most ranks give a neutral
  // value.
  const bool is_neutral = (key + static_cast<std::uint64_t>(rank)) % plan_.shape().ranks > 1;
  const std::uint64_t bits = is_neutral && reduction_.op == Operator::kAnd  ? ~std::uint64_t{0}
                             : is_neutral && reduction_.op == Operator::kOr ? 0
                                                                            : mix_bits(key + rank);
  return bits >> (64 - 8 * format.bytes);
}

/// An operand is a whole number that fits the significand, times a power of two. If the sum must
/// not round, all ranks use the same power, and the sum of their numbers also fits the significand.
double Oracle::float_operand(Rank rank, std::uint64_t key) const {
  const std::uint64_t bits = mix_bits(key + rank);
  const std::uint64_t whole = std::uint64_t{1} << reduction_.format.precision_bits;
  const auto ranks = static_cast<std::uint64_t>(plan_.shape().ranks);
  const double sign = (bits & 8) != 0 ? -1 : 1;
  if (rounds(key)) {
    return sign * static_cast<double>((bits >> 4) % whole | 1) / static_cast<double>(whole) *
           power_of_half(bits);
  }
  if (const auto special = special_operand(rank, key)) return *special;
  const std::uint64_t terms = std::min(ranks, whole);
  if ((key / 2 + rank) % ranks >= terms) return 0;
  const double scale = terms_of(plan_, key) == Terms::kSubnormal ? reduction_.format.value_of(1)
                                                                 : power_of_half(key >> 1);
  return sign * static_cast<double>((bits >> 4) % (whole / terms) + 1) * scale;
}

/// Returns an infinity or a NaN, if this rank has one. The finite terms never overflow, so these
/// terms decide the result in any order. Each infinity has its own sign, and opposite infinities
/// add up to a NaN.
std::optional<double> Oracle::special_operand(Rank rank, std::uint64_t key) const {
  const auto ranks = static_cast<std::uint64_t>(plan_.shape().ranks);
  const bool is_first = static_cast<std::uint64_t>(rank) == mix_bits(key - 1) % ranks;
  const bool is_second = static_cast<std::uint64_t>(rank) == mix_bits(key - 2) % ranks;
  const Terms terms = terms_of(plan_, key);
  if (terms == Terms::kOneNan && is_first) return std::numeric_limits<double>::quiet_NaN();
  if ((terms == Terms::kOneInfinity && is_first) ||
      (terms == Terms::kTwoInfinities && (is_first || is_second)))
    return (mix_bits(key + rank) & 8) != 0 ? -HUGE_VAL : HUGE_VAL;
  return std::nullopt;
}

Oracle::Expected Oracle::reduce_integers(std::uint64_t key) const {
  const NumberFormat& format = reduction_.format;
  const int unused_bits = 64 - 8 * format.bytes;
  // Flipping the sign bit makes signed numbers sort as unsigned ones do.
  const std::uint64_t flip =
      format.kind == NumberFormat::Kind::kSigned ? std::uint64_t{1} << (63 - unused_bits) : 0;
  std::array<std::uint64_t, kOperatorNames.size()> results{0, ~std::uint64_t{0}, 0,
                                                           ~std::uint64_t{0}};
  auto& [sum, minimum, maximum, all, any, parity] = results;
  for (Rank rank = 0; rank < plan_.shape().ranks; ++rank) {
    const std::uint64_t bits = operand(rank, key);
    sum += bits;
    minimum = std::min(minimum, bits ^ flip);
    maximum = std::max(maximum, bits ^ flip);
    all &= bits;
    any |= bits;
    parity ^= bits;
  }
  minimum ^= flip;
  maximum ^= flip;
  return {results[static_cast<std::size_t>(reduction_.op)] << unused_bits >> unused_bits};
}

Oracle::Expected Oracle::reduce_floats(std::uint64_t key) const {
  const NumberFormat& format = reduction_.format;
  long double sum = 0;
  double magnitude = 0;
  double minimum = HUGE_VAL;
  double maximum = -HUGE_VAL;
  for (Rank rank = 0; rank < plan_.shape().ranks; ++rank) {
    const double value = float_operand(rank, key);
    if (std::isnan(value)) return {format.bits_of(value), 0, true};
    sum += value;
    magnitude += std::abs(value);
    minimum = std::min(minimum, value);
    maximum = std::max(maximum, value);
  }
  if (reduction_.op != Operator::kSum)
    return {format.bits_of(reduction_.op == Operator::kMin ? minimum : maximum)};
  // Each addition, and the rounding of this sum, is wrong by at most half a unit in the last place
  // of its result.
  const double growth = std::expm1(static_cast<double>(plan_.shape().ranks + 1) *
                                   std::ldexp(1, -format.precision_bits));
  return {format.bits_of(static_cast<double>(sum)), rounds(key) ? growth * magnitude : 0,
          std::isnan(sum)};
}

/// The first rank whose result is within the slack, or is an expected NaN, fixes the bits for the
/// other ranks.
std::uint64_t Oracle::expect_reduced(Reduced& reduced, std::int64_t element,
                                     std::uint64_t actual) const {
  Expected& expected = reduced.elements[element];
  const NumberFormat& format = reduction_.format;
  if (expected.slack > 0 &&
      std::abs(format.value_of(actual) - format.value_of(expected.bits)) <= expected.slack)
    expected = {actual};
  if (expected.is_any_nan && std::isnan(format.value_of(actual))) expected = {actual};
  return expected.bits;
}

}  // namespace weft
