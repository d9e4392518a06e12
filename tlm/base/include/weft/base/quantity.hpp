#pragma once

#include <cstdint>

// With WEFT_STRICT_UNITS each unit is a distinct type, so code that mixes two units does not
// compile. Weft's debug and sanitized builds define it. The default build cannot: in release 0.1
// every unit is std::int64_t, and programs written for 0.1 mix units with that type in std::max, in
// `?:` and in overriding functions.
#ifndef WEFT_STRICT_UNITS

namespace weft {

/// A whole number of some unit, such as picoseconds.
template <class Unit>
using Quantity = std::int64_t;

}  // namespace weft

#else

#include <limits>
#include <type_traits>

#include <fmt/format.h>

namespace weft {

/// A whole number of some unit, such as picoseconds.
///
/// A plain integer converts to a quantity, and a quantity converts to a 64-bit integer. One unit
/// never converts to another, and different units cannot be added or compared. A product or
/// quotient of two quantities is a plain integer.
template <class Unit>
class Quantity {
  template <class Number>
  static constexpr bool kIsWide =
      std::is_integral_v<Number>&& std::numeric_limits<
          std::conditional_t<std::is_integral_v<Number>, Number, int> >::digits >= 63;
  template <class Number>
  using IfWhole = std::enable_if_t<std::is_integral_v<Number>, bool>;
  template <class Number>
  using IfReal = std::enable_if_t<std::is_floating_point_v<Number>, int>;
  template <class Value>
  static constexpr bool kIsOperand = std::is_integral_v<Value> || std::is_same_v<Value, Quantity>;
  /// Operators take a plain integer as it is. If they took it by conversion, Clang would find the
  /// built-in operators equally good, and refuse both.
  template <class A, class B>
  struct Operands : std::enable_if<kIsOperand<A> && kIsOperand<B>, bool> {};
  template <class A, class B>
  using IfOperands = typename Operands<A, B>::type;

 public:
  constexpr Quantity() = default;

  // NOLINTBEGIN(google-explicit-constructor): literals and counts need no cast
  template <class Number, IfWhole<Number> = true>
  constexpr Quantity(Number count) : count_(static_cast<std::int64_t>(count)) {}
  template <class Number, std::enable_if_t<kIsWide<Number>, bool> = true>
  constexpr operator Number() const {
    return static_cast<Number>(count_);
  }
  // NOLINTEND(google-explicit-constructor)

  template <class Number, IfReal<Number> = 0>
  constexpr explicit Quantity(Number count) : count_(static_cast<std::int64_t>(count)) {}
  template <class Number,
            std::enable_if_t<std::is_arithmetic_v<Number> && !kIsWide<Number>, int> = 0>
  constexpr explicit operator Number() const {
    return static_cast<Number>(count_);
  }

  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  constexpr Quantity& operator*=(std::int64_t factor) { return *this = count_ * factor; }
  constexpr Quantity& operator/=(std::int64_t divisor) { return *this = count_ / divisor; }
  constexpr Quantity& operator++() { return *this += 1; }
  constexpr Quantity& operator--() { return *this -= 1; }
  constexpr Quantity operator-() const { return -count_; }

  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr Quantity operator+(A a, B b) {
    return Quantity(a).count_ + Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr Quantity operator-(A a, B b) {
    return Quantity(a).count_ - Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr Quantity operator%(A a, B b) {
    return Quantity(a).count_ % Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr bool operator==(A a, B b) {
    return Quantity(a).count_ == Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr bool operator!=(A a, B b) {
    return Quantity(a).count_ != Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr bool operator<(A a, B b) {
    return Quantity(a).count_ < Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr bool operator>(A a, B b) {
    return Quantity(a).count_ > Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr bool operator<=(A a, B b) {
    return Quantity(a).count_ <= Quantity(b).count_;
  }
  template <class A, class B, IfOperands<A, B> = true>
  friend constexpr bool operator>=(A a, B b) {
    return Quantity(a).count_ >= Quantity(b).count_;
  }

  template <class Number, IfWhole<Number> = true>
  friend constexpr Quantity operator*(Quantity a, Number b) {
    return a.count_ * Quantity(b).count_;
  }
  template <class Number, IfWhole<Number> = true>
  friend constexpr Quantity operator*(Number a, Quantity b) {
    return b * a;
  }
  template <class Number, IfWhole<Number> = true>
  friend constexpr Quantity operator/(Quantity a, Number b) {
    return a.count_ / Quantity(b).count_;
  }
  template <class Other>
  constexpr std::int64_t operator*(Quantity<Other> other) const {
    return count_ * other.count();
  }
  template <class Other>
  constexpr std::int64_t operator/(Quantity<Other> other) const {
    return count_ / other.count();
  }

  // The operators below return plain numbers and addresses, not quantities.
  template <class Number, IfReal<Number> = 0>
  friend constexpr Number operator*(Quantity a, Number b) {
    return static_cast<Number>(a.count_) * b;
  }
  template <class Number, IfReal<Number> = 0>
  friend constexpr Number operator*(Number a, Quantity b) {
    return b * a;
  }
  template <class Number, IfReal<Number> = 0>
  friend constexpr Number operator/(Quantity a, Number b) {
    return static_cast<Number>(a.count_) / b;
  }
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, bool> = true>
  friend constexpr auto operator/(Number a, Quantity b) {
    return a / static_cast<std::common_type_t<Number, std::int64_t> >(b.count_);
  }
  constexpr std::int64_t operator<<(int bits) const { return count_ << bits; }
  constexpr std::int64_t operator>>(int bits) const { return count_ >> bits; }
  template <class Item>
  friend constexpr Item* operator+(Item* address, Quantity offset) {
    return address + offset.count_;
  }
  template <class Item>
  friend constexpr Item*& operator+=(Item*& address, Quantity offset) {
    return address += offset.count_;
  }

  /// Lets nlohmann::json store a quantity as its number.
  template <class Json>
  friend void to_json(Json& json, Quantity quantity) {
    json = quantity.count_;
  }

 private:
  template <class Other>
  friend class Quantity;

  constexpr std::int64_t count() const { return count_; }

  std::int64_t count_ = 0;
};

}  // namespace weft

template <class Unit>
struct std::numeric_limits<weft::Quantity<Unit> > : std::numeric_limits<std::int64_t> {};

template <class Unit>
struct fmt::formatter<weft::Quantity<Unit> > : fmt::formatter<std::int64_t> {};

#endif
