#pragma once

#include <compare>
#include <limits>

namespace stepsim {

/// A capacity or a rate that the scenario leaves out.
inline constexpr double unlimited = std::numeric_limits<double>::infinity();

enum class Dimension { bytes, flops, seconds, byte_rate, flop_rate, watts, joules, money };

/// A number in SI units that mixes only with numbers of its own dimension.
template <Dimension>
struct Quantity {
  double value = 0;

  constexpr Quantity() = default;
  constexpr explicit Quantity(double amount) : value(amount) {}

  [[nodiscard]] constexpr bool limited() const { return value < unlimited; }
  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }

  friend constexpr Quantity operator+(Quantity a, Quantity b) { return Quantity(a.value + b.value); }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return Quantity(a.value - b.value); }
  friend constexpr Quantity operator-(Quantity a) { return Quantity(-a.value); }
  friend constexpr Quantity operator*(Quantity a, double factor) { return Quantity(a.value * factor); }
  friend constexpr Quantity operator*(double factor, Quantity a) { return a * factor; }
  friend constexpr Quantity operator/(Quantity a, double divisor) { return Quantity(a.value / divisor); }
  friend constexpr double operator/(Quantity a, Quantity b) { return a.value / b.value; }
};

using Bytes = Quantity<Dimension::bytes>;
using Flops = Quantity<Dimension::flops>;
using Seconds = Quantity<Dimension::seconds>;
using ByteRate = Quantity<Dimension::byte_rate>;
using FlopRate = Quantity<Dimension::flop_rate>;
using Watts = Quantity<Dimension::watts>;
using Joules = Quantity<Dimension::joules>;
using Money = Quantity<Dimension::money>;  ///< In whichever currency the scenario states its prices.

constexpr Seconds operator/(Bytes bytes, ByteRate rate) {
  return Seconds(bytes.value / rate.value);
}
constexpr Seconds operator/(Flops flops, FlopRate rate) {
  return Seconds(flops.value / rate.value);
}
constexpr ByteRate operator/(Bytes bytes, Seconds time) {
  return ByteRate(bytes.value / time.value);
}
constexpr Joules operator*(Watts power, Seconds time) {
  return Joules(power.value * time.value);
}
constexpr Watts operator/(Joules energy, Seconds time) {
  return Watts(energy.value / time.value);
}

}  // namespace stepsim
