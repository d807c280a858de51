#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "sim/core/id.hpp"
#include "sim/core/quantity.hpp"
#include "sim/core/time.hpp"

namespace stepsim {

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014): every input bit reaches every output bit.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// A 64-bit fingerprint of a sequence of values, the same on every platform.
class Digest {
 public:
  template <class... Values>
  constexpr Digest& add(const Values&... values) {
    ((state_ = scramble(state_ ^ bits_of(values))), ...);
    return *this;
  }

  [[nodiscard]] constexpr std::uint64_t value() const { return state_; }

 private:
  template <class Value>
    requires std::is_integral_v<Value> || std::is_enum_v<Value>
  static constexpr std::uint64_t bits_of(Value value) {
    return static_cast<std::uint64_t>(value);
  }
  /// Rounded to 42 bits, so that the order in which a sum was taken does not show.
  static constexpr std::uint64_t bits_of(double value) { return (std::bit_cast<std::uint64_t>(value) + 512) >> 10U; }
  template <Dimension Kind>
  static constexpr std::uint64_t bits_of(Quantity<Kind> quantity) {
    return bits_of(quantity.value);
  }
  template <class Thing>
  static constexpr std::uint64_t bits_of(Id<Thing> id) {
    return bits_of(static_cast<int>(id));
  }
  static constexpr std::uint64_t bits_of(Time time) { return bits_of(time.ticks()); }
  static constexpr std::uint64_t bits_of(std::string_view text) {
    std::uint64_t bits = text.size();
    for (const char letter : text) bits = scramble(bits ^ static_cast<unsigned char>(letter));
    return bits;
  }

  std::uint64_t state_ = 0;
};

template <class... Values>
constexpr std::uint64_t digest_of(const Values&... values) {
  return Digest().add(values...).value();
}

}  // namespace stepsim
