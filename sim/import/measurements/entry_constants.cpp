#include "sim/import/measurements/entry_constants.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/config/yaml/catalog.hpp"
#include "sim/core/demand.hpp"

namespace stepsim {
namespace {

/// Between one tag and the next, as a share of their values.
constexpr double tag_spacing = 1e-9;

/// An entry's own keys, fitted ones included.
Tree own_keys(const std::string& name, const Calibration& calibration) {
  const CatalogEntry* written = find_named(catalog(), name);
  const Calibration::Entry* fitted = find_named(calibration.entries(), name);
  const Tree keys = written != nullptr ? written->parse() : Tree::mapping({});
  return fitted != nullptr ? laid_over(keys, fitted->keys) : keys;
}

std::string_view architecture_of(std::string_view name) {
  const CatalogEntry* entry = find_named(catalog(), name);
  return entry != nullptr ? entry->architecture : std::string_view();
}

/// The nearest entry that states the key, along the chain of `use` and within one architecture.
std::string owner_of(std::string_view path, const std::string& entry, const Calibration& calibration) {
  if (architecture_of(entry).empty()) return entry;
  const Tree keys = own_keys(entry, calibration);
  const Tree* stated = &keys;
  for (const std::string_view key : split(path, '.')) stated = stated != nullptr ? stated->find(key) : nullptr;
  const Tree* used = keys.find("use");
  const bool inherits = stated == nullptr && used != nullptr && architecture_of(used->text) == architecture_of(entry);
  return inherits ? owner_of(path, used->text, calibration) : entry;
}

}  // namespace

Constants owned_constants(Parameters parameters, std::string_view kind, const std::string& entry,
                          const Calibration& calibration, std::string_view key) {
  Constants constants;
  for (auto& [constant, set, is_free] : parameters) {
    if (!calibration.knows(entry) || (key.empty() ? !is_free : constant.key != key)) continue;
    constant.kind = kind;
    constant.entry = owner_of(constant.key, entry, calibration);
    constant.value = std::clamp(constant.value, constant.least, constant.most);
    constants.push_back(std::move(constant));
  }
  return constants;
}

TaggedConstants::TaggedConstants(Constants constants, Calibration calibration)
    : tags_(std::move(constants)), calibration_(std::move(calibration)) {
  constexpr auto si_units = spellings(" B", " FLOP", " s", " B/s", " FLOP/s", " W");
  double offset = 0;
  for (Constant& tag : tags_) {
    offset += tag_spacing;
    tag.value *= tag.value * (1 + offset) < tag.most ? 1 + offset : 1 - offset;
    const std::string_view unit = tag.dimension ? si_units.at(static_cast<std::size_t>(*tag.dimension)) : "";
    calibration_.set(tag.kind, tag.entry, tag.key, fmt::format("{}{}", tag.value, unit));
  }
}

std::vector<int> TaggedConstants::find_in(Scenario& scenario) const {
  std::vector<int> indices;
  for (const Parameter& parameter : parameters_of(scenario)) {
    const auto found = std::ranges::find_if(tags_, [&](const Constant& tag) {
      return tag.key == parameter.constant.key && std::abs(parameter.constant.value / tag.value - 1) < tag_spacing / 10;
    });
    indices.push_back(found == tags_.end() ? none : static_cast<int>(found - tags_.begin()));
  }
  return indices;
}

}  // namespace stepsim
