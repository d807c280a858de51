#include <fmt/format.h>

#include "sim/config/yaml/catalog.hpp"
#include "sim/import/measurements/measurements.hpp"

// Launches, copies and storage: each row is a small scenario of one host and one device.

namespace stepsim {
namespace {

/// From words such as "gemm bf16 m=1 n=32 k=32" or "scale fp64 4096 elements".
Tree op_of(const Row& row) {
  const std::string text = lower_case(row.text("kernel"));
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() < 3) {
    throw InputError(row.at("kernel"),
                     "describe a kernel like 'gemm bf16 m=1 n=32 k=32' or 'scale fp32 4096 elements'");
  }
  Tree op = row.yaml(words.back() == "elements" ? "{rows: 1}" : "{}", "kernel");
  const auto put = [&](std::string_view key, std::string_view value) {
    op.set(key, Tree::scalar(std::string(value), row.at("kernel")));
  };
  put("op", words[0]);
  put("dtype", words[1]);
  if (words.back() == "elements") put("cols", words[2]);
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    if (equals != std::string_view::npos) put(word.substr(0, equals), word.substr(equals + 1));
  }
  return op;
}

Constants launch_constant(const Reference& host, const Calibration& calibration) {
  if (is_among(host.name, catalog_names("devices"))) {
    throw InputError(host.position, fmt::format("'{}' is a device, and only a host has a 'launch' to fit; {}",
                                                host.name, suggest("", catalog_names("hosts"))));
  }
  return constants_of(host, host_section, calibration, "launch");
}

/// Launches from Python pay PyTorch's dispatch beside the host's own launch. An op list has no framework, so PyTorch
/// rides in the job's `training`, where a fit reaches it, until the ops run.
void launch_from_python(RowGroup& group) {
  const Reference pytorch{"pytorch"};
  group.read = [pytorch, read = group.read](const Calibration& calibration) {
    Scenario scenario = read(calibration);
    scenario.workload.training.emplace().framework = read_spec(use_of(pytorch), framework_section, calibration);
    return scenario;
  };
  group.predictor = [predictor = group.predictor](Scenario scenario) {
    scenario.system.hosts.front().launch += scenario.workload.training->framework.dispatch;
    scenario.workload.training.reset();
    return predictor(scenario);
  };
  group.constants = [pytorch](const Calibration& calibration) {
    return constants_of(pytorch, framework_section, calibration, "dispatch");
  };
}

RowGroup launch_row(const Row& row) {
  constexpr int chain = 500;
  const auto mode = row.get<std::string>("mode", one_of({"stream", "graph", "eager"}));
  const Reference host = row.has("host") ? row.name("host") : Reference{"xeon-8480c", row.at()};
  Tree scenario = row.yaml(fmt::format("workload: {{graph: {}, ops: []}}", mode == "graph"));
  scenario.set_path("system.hosts.cpu", use_of(host));
  scenario.set_path("system.devices.gpu", use_of(row.name("device")));
  scenario.set_path("system.links.slot", row.yaml("between: [cpu, gpu]"));
  Tree& op = scenario.find("workload")->find("ops")->items.emplace_back(op_of(row));
  op.set("repeat", row.yaml(std::to_string(chain)));
  RowGroup group = scenario_row(row, scenario, chain);
  if (mode == "stream") group.constants = std::bind_front(launch_constant, host);
  if (mode == "eager") launch_from_python(group);
  return group;
}

/// `pcie4x16` is the catalog's `pcie4-x16`.
Reference link_of(const Row& row) {
  Reference link = row.name("link");
  const std::size_t lanes = link.name.find('x');
  if (link.name.starts_with("pcie") && lanes != std::string::npos && link.name[lanes - 1] != '-')
    link.name.insert(lanes, "-");
  return link;
}

Bytes bytes_of_copy(const Row& row) {
  if (row.has("time_us") && !row.has("bytes")) throw InputError(row.at("time_us"), "a time needs its 'bytes' too");
  return row.get_or("bytes", Bytes(1 << 30), positive());
}

RowGroup copy_row(const Row& row) {
  const Bytes bytes = bytes_of_copy(row);
  const bool inward = row.get<std::string>("direction", one_of({"h2d", "d2h"})) == "h2d";
  const Reference link = link_of(row);
  Tree scenario = row.yaml(
      fmt::format("system: {{hosts: {{cpu: {{}}}}, devices: {{gpu: {{}}}}, links: {{slot: {{between: [cpu, gpu]}}}}}}\n"
                  "workload: {{ops: [{{op: copy, from: {}, to: {}, bytes: {}}}]}}",
                  inward ? "host" : "device", inward ? "device" : "host", bytes.value));
  scenario.set_path("system.links.slot.use", Tree::scalar(link.name, link.position));
  if (row.has("device")) scenario.set_path("system.devices.gpu", use_of(row.name("device")));
  RowGroup group = scenario_row(row, scenario);
  group.constants = [link](const Calibration& calibration) { return constants_of(link, cable_section, calibration); };
  return group;
}

RowGroup storage_row(const Row& row) {
  const auto bytes = row.get<Bytes>("bytes", positive());
  const bool reads = row.get<std::string>("direction", one_of({"read", "write"})) == "read";
  const Reference store = row.name("storage");
  Tree scenario =
      row.yaml(fmt::format("system: {{hosts: {{cpu: {{}}}}, devices: {{gpu: {{}}}},\n"
                           "  links: {{slot: {{between: [cpu, gpu]}}, drive: {{between: [cpu, disk]}}}}}}\n"
                           "workload: {{ops: [{{{}: disk, bytes: {}}}]}}",
                           reads ? "op: load, from" : "op: save, to", bytes.value));
  scenario.set_path("system.storage.disk", use_of(store));
  RowGroup group = scenario_row(row, scenario);
  group.constants = [store](const Calibration& calibration) { return constants_of(store, store_section, calibration); };
  return group;
}

}  // namespace

std::vector<TableKind> host_tables() {
  return {{"launch_overhead", {"device", "mode", "kernel"}, "host", each_row<launch_row>},
          {"host_copy", {"link", "direction"}, "device bytes", each_row<copy_row>, bytes_of_copy},
          {"storage", {"storage", "direction", "bytes"}, "", each_row<storage_row>}};
}

}  // namespace stepsim
