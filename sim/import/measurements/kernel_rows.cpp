#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/config/yaml/catalog.hpp"
#include "sim/import/measurements/measurements.hpp"
#include "sim/workload/ops/op_kinds.hpp"

namespace stepsim {
namespace {

double size_in(const Row& row, std::string_view column) {
  const auto size = row.get<double>(column, between(1, 1e12));
  if (size != std::floor(size))
    throw InputError(row.at(column), fmt::format("this takes a whole number, and not '{}'", row.text(column)));
  return size;
}

Kernel kernel_named(std::string_view op, OpSpec entry, const Row& row) {
  if (row.has("dtype")) entry.dtype = row.get<Dtype>("dtype");
  return kernel_of(entry, *find_named(op_definitions(), op));
}

Kernel gemm_of(const Row& row) {
  OpSpec entry;
  entry.batch = row.has("batch") ? size_in(row, "batch") : 1;
  entry.m = size_in(row, "m");
  entry.n = size_in(row, "n");
  entry.k = size_in(row, "k");
  // A layer's input comes in 16 bits, so its call of a narrower GEMM includes the cast.
  const bool is_narrow = size_of(row.get_or("dtype", entry.element_type())) < Bytes(2);
  entry.cast = is_narrow && (!row.has("cast") || row.is_set("cast"));
  return kernel_named("gemm", entry, row);
}

/// cuDNN's kernel and FlashAttention-3 are the best on the devices that have them, and the memory-efficient one on
/// those that have no FlashAttention.
AttentionGeneration generation_in(const Row& row) {
  const auto name =
      row.get_or<std::string>("kernel", "flash", one_of({"flash", "cudnn", "flash3", "efficient", "flash2", "flash1"}));
  if (name == "flash1") return AttentionGeneration::flash1;
  return name == "flash2" ? AttentionGeneration::flash2 : AttentionGeneration::flash3;
}

Kernel attention_of(const Row& row) {
  OpSpec entry;
  entry.batch = row.has("batch") ? size_in(row, "batch") : 1;
  entry.seq = size_in(row, "seq");
  entry.heads = size_in(row, "heads");
  if (row.has("kv_heads")) entry.kv_heads = size_in(row, "kv_heads");
  if (entry.kv_heads > entry.heads) throw InputError(row.at("kv_heads"), "this must not be more than 'heads'");
  entry.head_dim = size_in(row, "head_dim");
  entry.causal = row.is_set("causal");
  if (row.get_or<std::string>("pass", "fwd", one_of({"fwd", "bwd"})) == "bwd") entry.pass = Pass::backward;
  if (row.has("prefill")) entry.prefill = entry.pass == Pass::forward && row.is_set("prefill");
  Kernel kernel = kernel_named("attention", entry, row);
  kernel.attention.generation = generation_in(row);
  return kernel;
}

Kernel memory_bound_of(const Row& row) {
  Rule rule;
  for (const OpDefinition& definition : op_definitions()) {
    if (is_among("cols", definition.required)) rule.choices.emplace_back(definition.name);
  }
  OpSpec entry;
  entry.rows = size_in(row, "rows");
  entry.cols = size_in(row, "cols");
  return kernel_named(row.get<std::string>("op", rule), entry, row);
}

/// So many sweeps that the launch does not count.
Kernel sweeps_of(const Row& row) {
  if (row.has("time_us")) throw InputError(row.at("time_us"), "give a working set's 'bandwidth_bytes_per_s' instead");
  OpSpec entry;
  entry.dtype = Dtype::fp64;
  entry.working_set = Bytes(row.get<double>("working_set_bytes", between(1, 1e15)));
  entry.bytes = std::max(Bytes(1e11), *entry.working_set);
  return kernel_named("kernel", entry, row);
}

/// What the rows of one group ran on.
enum class Units : std::uint8_t { matrix, fp32_gemms, vector, flash2, flash1 };

Units units_of(const std::vector<Kernel>& kernels) {
  const auto is_fp32_gemm = [](const Kernel& kernel) {
    return kernel.kind == KernelKind::gemm && kernel.dtype == Dtype::fp32;
  };
  if (std::ranges::all_of(kernels, is_fp32_gemm)) return Units::fp32_gemms;
  const Kernel& first = kernels.front();
  if (first.attention.generation == AttentionGeneration::flash1) return Units::flash1;
  if (first.attention.generation == AttentionGeneration::flash2) return Units::flash2;
  return first.kind == KernelKind::gemm || first.kind == KernelKind::attention ? Units::matrix : Units::vector;
}

/// Rows of an older attention kernel, or that bypass the matrix units, must not undo what is known of the best ones.
Constants constants_shown_by(Units units, const Reference& device, const Calibration& calibration) {
  const DeviceSpec spec = read_spec(use_of(device), device_section, calibration);
  if (units == Units::flash1) return constants_of(device, device_section, calibration, "efficiency.flash1");
  if (units == Units::flash2 && spec.efficiency.flash2 < 1)  // Before Hopper, it is the best.
    return constants_of(device, device_section, calibration, "efficiency.flash2");
  Constants constants = constants_of(device, device_section, calibration);
  if (!spec.peak.by_type[Dtype::bf16] || !is_among(device.name, catalog_names("devices"))) return constants;
  std::erase_if(constants, [&](const Constant& constant) {
    if (units == Units::fp32_gemms) return constant.key != "efficiency.gemm_fp32";
    return units == Units::vector && constant.key == "overlap";
  });
  return constants;
}

RowGroup kernel_group(const CsvFile& file, const std::vector<int>& rows, const TableKind& kind) {
  const Reference device = Row(file, rows.front()).name("device");
  std::vector<Kernel> kernels;
  kernels.reserve(rows.size());
  for (const int row : rows) kernels.push_back(kind.kernel(Row(file, row)));
  const auto read = [device, inputs = file.inputs()](const Calibration& calibration) {
    return Scenario{.system = {.devices = {read_spec(use_of(device), device_section, calibration, nullptr, inputs)}}};
  };
  const auto predictor = [&file, rows, kernels](const Scenario& scenario) {
    std::vector<Answer> answers;
    answers.reserve(kernels.size());
    try {
      for (const Kernel& kernel : kernels) answers.push_back(time_kernel(kernel, scenario.system.devices.front()));
    } catch (const InputError& error) {
      throw InputError(Row(file, rows[answers.size()]).at(), error.diagnostic().message);
    }
    return answers;
  };
  return {rows, read, predictor, std::bind_front(constants_shown_by, units_of(kernels), device)};
}

std::vector<RowGroup> kernel_groups(const CsvFile& file, const TableKind& kind) {
  std::vector<std::string_view> shared{"device"};
  if (kind.kernel == attention_of) shared.emplace_back("kernel");
  std::vector<RowGroup> groups;
  for (const std::vector<int>& rows : rows_by(file, shared)) groups.push_back(kernel_group(file, rows, kind));
  return groups;
}

/// A short row says as much about how it was timed as about its kernel, and a best case is no typical one.
double weight_of_kernel(const Row& row) {
  constexpr double short_us = 20;
  return row.get_or("time_us", short_us) < short_us || row.has_flag("best_case") ? 0.1 : 1;
}

TableKind kernel_table(std::string_view name, std::vector<std::string> columns, std::string_view optional_columns,
                       Kernel (*kernel)(const Row&), Bytes (*bytes)(const Row&) = nullptr) {
  constexpr double independent_rows = 2000;
  return {name,   std::move(columns), optional_columns,  kernel_groups,   bytes,
          kernel, weight_of_kernel,   FitStage::devices, independent_rows};
}

}  // namespace

std::vector<TableKind> kernel_tables() {
  const auto bytes_swept = [](const Row& row) { return sweeps_of(row).bytes; };
  return {kernel_table("gemm", {"device", "m", "n", "k"}, "dtype batch cast", gemm_of),
          kernel_table("attention", {"device", "seq", "heads", "head_dim"},
                       "dtype batch kv_heads causal pass prefill kernel", attention_of),
          kernel_table("memory_bound", {"device", "op", "rows", "cols"}, "dtype", memory_bound_of),
          kernel_table("working_set", {"device", "working_set_bytes"}, "", sweeps_of, bytes_swept)};
}

}  // namespace stepsim
