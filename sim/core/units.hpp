#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/core/quantity.hpp"

namespace stepsim {

/// A finite decimal number that fills the whole text.
std::optional<double> parse_number(std::string_view text);

/// Reads text such as "400 Gb/s" into SI units. Throws an InputError that has no place yet.
double parse_quantity(std::string_view text, Dimension dimension);

/// What users call a dimension, such as "time", and how they might write one, such as "5 us".
std::string_view noun_for(Dimension dimension);
std::string_view example_of(Dimension dimension);

/// Three significant digits.
std::string three_digits(double value);

/// Three significant digits in the unit that suits the size: "1.25 ms".
std::string format_quantity(double value, Dimension dimension);

template <Dimension Kind>
std::string pretty(Quantity<Kind> quantity) {
  return format_quantity(quantity.value, Kind);
}

/// Three significant digits with a decimal prefix: "8.03 G" followed by `unit`.
std::string with_prefix(double value, std::string_view unit);

/// 0.125 as "12.5%".
std::string format_percent(double fraction, int decimals = 1);

/// A whole number with its thousands set off: "16,384".
std::string with_commas(double count);

/// "1 rank", "16,384 ranks".
std::string counted(double count, std::string_view noun);

}  // namespace stepsim
