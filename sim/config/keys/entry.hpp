#pragma once

#include <string>

#include "sim/config/keys/sections.hpp"

// Single catalog entries, as a calibration leaves them.

namespace stepsim {

/// Reads a mapping, or a name, outside any scenario. `lineages` gets the entries that it used.
template <class Spec>
Spec read_spec(Tree tree, const Section<Spec>& section, const Calibration& calibration,
               std::vector<Lineage>* lineages = nullptr, const InputFiles& inputs = {}) {
  Warnings warnings;
  Inheritance inheritance(warnings, calibration, inputs);
  Spec spec;
  Keys::read(tree, spec, section, inheritance);
  if (lineages != nullptr) *lineages = inheritance.take_lineages();
  return spec;
}

/// `{use: name}`, which also serves for a name that begins with a digit.
Tree use_of(const Reference& name);

/// Checks the keys of an entry of this kind, such as "devices", and applies each `use` in it.
void check_entry(Tree& tree, std::string_view kind, Inheritance& inheritance);

/// Reads and checks a file that is to be laid over `base`.
Calibration load_calibration(const Reference& path, const Calibration& base = Calibration::of_catalog(),
                             const InputFiles& inputs = {});

}  // namespace stepsim
