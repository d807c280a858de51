#pragma once

#include <string_view>

#include "sim/calibrate/constants.hpp"
#include "sim/config/keys/entry.hpp"

// The constants of catalog entries: which entry owns each, and which parts of a scenario inherit it.

namespace stepsim {

/// Gives each of an entry's free parameters to its owner, or with a `key`, just that one. A device takes most of them
/// from the first device of its architecture, and they are fitted there, once for all.
/// The path of a file has none, since a calibration goes by names.
Constants owned_constants(Parameters parameters, std::string_view kind, const std::string& entry,
                          const Calibration& calibration, std::string_view key);

template <class Spec>
Constants constants_of(const Reference& entry, const Section<Spec>& section, const Calibration& calibration,
                       std::string_view key = {}) {
  Spec spec = read_spec(use_of(entry), section, calibration);
  Parameters parameters;
  list_parameters(spec, parameters);
  return owned_constants(std::move(parameters), split(section.kinds, ' ').front(), entry.name, calibration, key);
}

template <class Item>
std::vector<Item> operator+(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The constants of a fit, each with a value a hair off its own that no other has. A scenario that is read with them
/// shows which parameters each reaches, by the very rules of `use`.
class TaggedConstants {
 public:
  TaggedConstants(Constants constants, Calibration calibration);

  [[nodiscard]] const Calibration& calibration() const { return calibration_; }
  /// For each of `parameters_of(scenario)`, the index of the constant whose tag it holds, or `none`.
  [[nodiscard]] std::vector<int> find_in(Scenario& scenario) const;

 private:
  Constants tags_;
  Calibration calibration_;
};

}  // namespace stepsim
