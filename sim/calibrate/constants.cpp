#include "sim/calibrate/constants.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/config/yaml/catalog.hpp"
#include "sim/config/yaml/inherit.hpp"
#include "sim/core/units.hpp"

namespace stepsim {
namespace {

/// An entry's own keys, fitted ones included.
Calibration::Entry own_keys(const std::string& name, const Calibration& calibration) {
  const CatalogEntry* written = find_named(catalog(), name);
  const Calibration::Entry* fitted = find_named(calibration.entries(), name);
  Tree keys = written != nullptr ? written->parse() : Tree::mapping({});
  return {.name = name, .keys = fitted != nullptr ? laid_over(std::move(keys), fitted->keys) : std::move(keys)};
}

std::string_view architecture_of(std::string_view name) {
  const CatalogEntry* entry = find_named(catalog(), name);
  return entry != nullptr ? entry->architecture : std::string_view();
}

bool states(const Tree& keys, std::string_view path) {
  const Tree* found = &keys;
  for (const std::string_view key : split(path, '.')) found = found != nullptr ? found->find(key) : nullptr;
  return found != nullptr;
}

}  // namespace

std::string Constant::text(double amount) const {
  return dimension ? format_quantity(amount, *dimension) : fmt::format("{:.3g}", amount);
}

std::string Constant::exact_text(double amount) const {
  constexpr auto si_units = spellings(" B", " FLOP", " s", " B/s", " FLOP/s", " W");
  return fmt::format("{}{}", amount, dimension ? si_units.at(static_cast<std::size_t>(*dimension)) : "");
}

ConstantList::ConstantList(std::string kind, const Reference& entry, const Calibration& calibration)
    : kind_(std::move(kind)) {
  if (!calibration.knows(entry.name)) return;
  relatives_.push_back(own_keys(entry.name, calibration));
  const std::string_view architecture = architecture_of(entry.name);
  while (const Tree* used = architecture.empty() ? nullptr : relatives_.back().keys.find("use")) {
    if (architecture_of(used->text) != architecture) break;
    relatives_.push_back(own_keys(used->text, calibration));
  }
}

void ConstantList::add(std::string key, std::optional<Dimension> dimension, double value, double least, double most) {
  if (relatives_.empty()) return;
  const auto owner = std::find_if(relatives_.begin(), std::prev(relatives_.end()),
                                  [&](const Calibration::Entry& relative) { return states(relative.keys, key); });
  constants_.push_back({kind_, owner->name, std::move(key), dimension, std::clamp(value, least, most), least, most});
}

std::vector<Constant> operator+(std::vector<Constant> first, const std::vector<Constant>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace stepsim
