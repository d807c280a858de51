#include "sim/study/calibration/constants.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {

std::string Constant::text(double amount) const {
  return dimension ? format_quantity(amount, *dimension) : fmt::format("{:.3g}", amount);
}

std::string Constant::exact_text(double amount) const {
  constexpr auto si_units = spellings(" B", " FLOP", " s", " B/s", " FLOP/s", " W");
  return fmt::format("{}{}", amount, dimension ? si_units.at(static_cast<std::size_t>(*dimension)) : "");
}

void ConstantList::add(std::string key, std::optional<Dimension> dimension, double value, double least, double most) {
  if (!is_named_) return;
  constants_.push_back({kind_, entry_, std::move(key), dimension, std::clamp(value, least, most), least, most});
}

std::vector<Constant> operator+(std::vector<Constant> first, const std::vector<Constant>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace stepsim
