#include "sim/study/calibration/newcomers.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/io/scenario/entry.hpp"
#include "sim/io/yaml/catalog.hpp"
#include "sim/kernel/cost.hpp"
#include "sim/system/node.hpp"

namespace stepsim {
namespace {

/// The names in a column that are no entries and no paths, each where it first appears.
std::vector<Reference> unknown_names(const Measurements& table, std::string_view column, const Calibration& known) {
  std::vector<Reference> names;
  if (!table.file) return names;
  for (const std::vector<int>& rows : rows_by(*table.file, {column})) {
    const Row row(*table.file, rows.front());
    const std::string name = row.word(column);
    const bool is_path = name.find('/') != std::string::npos || name.ends_with(".yaml") || name.ends_with(".yml");
    if (!name.empty() && !is_path && !known.knows(name)) names.push_back(row.name(column));
  }
  return names;
}

void introduce(const Reference& name, std::string_view kind, const std::string& relative, Calibration& added,
               Warnings& warnings) {
  const std::string advice = suggest(name.name, catalog_names(kind));
  added.set(kind, name.name, "use", relative);
  warnings.add(name.position, fmt::format("the catalog has no '{}', so it starts as a copy of {}{}", name.name,
                                          relative, advice.ends_with('?') ? "; " + advice : ""));
}

/// The best that a device's rows show.
struct Reached {
  std::map<Dtype, FlopRate> arithmetic;
  ByteRate bandwidth;  ///< Of the kernels with the most bytes, which are the least likely to sit in a cache.
  bool has_streamed = false;
};

Reached reached_by(const std::string& device, std::span<const Measurements> tables) {
  Reached reached;
  std::vector<std::pair<Bytes, ByteRate>> streams;
  for (const Measurements& table : tables) {
    for (int row = 0; row < count_of(table.observations) && table.kind->kernel != nullptr; ++row) {
      const Observation& observed = table.observations[row];
      if (observed.device != device || !observed.is_measured()) continue;
      const Kernel kernel = table.kind->kernel(Row(*table.file, row));
      const Seconds time = observed.time > Seconds(0) ? observed.time : kernel.bytes / observed.bandwidth;
      streams.emplace_back(kernel.working_set.value_or(kernel.bytes), kernel.bytes / time);
      if (kernel.kind != KernelKind::gemm && kernel.kind != KernelKind::attention) {
        reached.has_streamed = true;
        continue;
      }
      FlopRate& best = reached.arithmetic[kernel.dtype];
      best = std::max(best, FlopRate(kernel.flops.value / time.value));
    }
  }
  if (streams.empty()) return reached;
  const Bytes large = std::min(Bytes(200e6), std::ranges::max(streams).first / 2);
  for (const auto& [bytes, rate] : streams) {
    if (bytes >= large) reached.bandwidth = std::max(reached.bandwidth, rate);
  }
  return reached;
}

// What the best kernels reach of a datasheet's figures. The fit of the efficiencies makes up for any difference.
constexpr double usual_share_of_peak = 0.8;
constexpr double usual_share_of_bandwidth = 0.9;

/// The logarithm of the new device's arithmetic over a known one's. Unlimited if that one lacks a type.
double arithmetic_gap(const Reached& reached, const DeviceSpec& known) {
  double sum = 0;
  for (const auto& [dtype, rate] : reached.arithmetic) {
    if (!arithmetic_type(known.peak, dtype)) return unlimited;
    sum += std::log(rate / usual_share_of_peak / peak_rate(known.peak, dtype));
  }
  return sum / std::max(1, count_of(reached.arithmetic));
}

ByteRate bandwidth_of(const Reached& reached, const DeviceSpec& relative) {
  const ByteRate shown = reached.bandwidth / usual_share_of_bandwidth;
  // Products alone show only a lower bound, unless they are thin.
  const ByteRate scaled =
      relative.memory[main_memory(relative)].bandwidth * std::exp(arithmetic_gap(reached, relative));
  return reached.has_streamed || shown > scaled / 2 ? shown : scaled;
}

std::string nearest_relative(const Reached& reached, const Calibration& known) {
  std::pair<double, std::string> nearest{unlimited, "h100-sxm"};
  for (const std::string& name : catalog_names("devices")) {
    const DeviceSpec device = read_spec(use_of({name}), device_section, known);
    const double gap = std::abs(arithmetic_gap(reached, device));
    if (gap == unlimited) continue;
    const double memory_gap = std::log(bandwidth_of(reached, device) / device.memory[main_memory(device)].bandwidth);
    const double unmeasured = find_named(known.evidence(), name) == nullptr ? 0.5 : 0;
    nearest = std::min(nearest, {gap + std::abs(memory_gap) + unmeasured, name});
  }
  return nearest.second;
}

void scale_device(const std::string& name, const Reached& reached, const DeviceSpec& relative, Calibration& added) {
  const double factor = std::exp(arithmetic_gap(reached, relative));
  for (const Dtype dtype : every<Dtype>()) {
    const auto measured = reached.arithmetic.find(dtype);
    const bool is_measured = measured != reached.arithmetic.end();
    if (!is_measured && !relative.peak.by_type[dtype]) continue;
    const FlopRate peak =
        is_measured ? measured->second / usual_share_of_peak : peak_rate(relative.peak, dtype) * factor;
    added.set("devices", name, fmt::format("peak.{}", name_of(dtype)), pretty(peak));
  }
  // A cache keeps pace with the units that it feeds.
  for (const MemorySpec& tier : relative.memory) {
    const bool is_main = &tier == &relative.memory[main_memory(relative)];
    const ByteRate main = bandwidth_of(reached, relative);
    const ByteRate bandwidth = is_main ? main : std::max(main * 2, tier.bandwidth * factor);
    added.set("devices", name, fmt::format("memory.{}.bandwidth", tier.name), pretty(bandwidth));
  }
}

void state_sizes(const std::string& name, const std::filesystem::path& path, const DeviceSpec& relative,
                 Calibration& added) {
  const CsvFile facts(path, Position(), {"device"});
  for (int index = 0; index < facts.rows(); ++index) {
    const Row row(facts, index);
    if (row.word("device") != name) continue;
    if (row.has("units")) added.set("devices", name, "units", std::to_string(row.get<int>("units")));
    for (const MemorySpec& tier : relative.memory) {
      const char* column = &tier == &relative.memory[main_memory(relative)] ? "memory_bytes" : "cache_bytes";
      if (!row.has(column)) continue;
      const double bytes = row.get<Bytes>(column, positive()).value;
      added.set("devices", name, fmt::format("memory.{}.capacity", tier.name), fmt::format("{:.0f}", bytes));
    }
  }
}

}  // namespace

Calibration new_frameworks(const Measurements& table, const Calibration& known, Warnings& warnings) {
  Calibration added;
  for (const Reference& name : unknown_names(table, "framework", known))
    introduce(name, "frameworks", "pytorch", added, warnings);
  return added;
}

Calibration new_entries(std::span<const Measurements> tables, std::span<const std::filesystem::path> facts,
                        const Calibration& known, Warnings& warnings) {
  Calibration added;
  for (const Measurements& table : tables) {
    added.add(new_frameworks(table, known, warnings));
    for (const Reference& name : unknown_names(table, "storage", known))
      introduce(name, "storage", "nvme-gen4", added, warnings);
    if (table.kind->kernel == nullptr) continue;
    for (const Reference& name : unknown_names(table, "device", known)) {
      const Reached reached = reached_by(name.name, tables);
      if (added.knows(name.name) || reached.bandwidth == ByteRate(0)) continue;
      const std::string relative = nearest_relative(reached, known);
      const DeviceSpec spec = read_spec(use_of({relative}), device_section, known);
      introduce(name, "devices", relative, added, warnings);
      scale_device(name.name, reached, spec, added);
      for (const std::filesystem::path& path : facts) state_sizes(name.name, path, spec, added);
    }
  }
  return added;
}

}  // namespace stepsim
