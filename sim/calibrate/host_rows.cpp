#include <fmt/format.h>

#include "sim/calibrate/experiment.hpp"
#include "sim/config/keys/entry.hpp"

// Launches, copies and storage: each row is a small scenario of one host and one device.

namespace stepsim {
namespace {

TableKind host_table(std::string_view name, std::vector<std::string> columns, std::string_view optional_columns,
                     TableKind::Experiments experiments) {
  return {.name = name,
          .columns = std::move(columns),
          .optional_columns = optional_columns,
          .stage = FitStage::connections,
          .independent_rows = 20,
          .experiments = experiments};
}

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

/// Launches from Python, which are `eager`, pay PyTorch's dispatch beside the host's own launch.
Experiment launch_experiment(const Row& row) {
  constexpr int chain = 500;
  const auto mode = row.get<std::string>("mode", one_of({"stream", "graph", "eager"}));
  const Reference host = row.has("host") ? row.name("host") : Reference{"xeon-8480c", row.at()};
  const Reference framework{"pytorch"};
  Tree scenario = row.yaml(fmt::format("workload: {{graph: {}, ops: []}}", mode == "graph"));
  scenario.set_path("system.hosts.cpu", use_of(host));
  scenario.set_path("system.devices.gpu", use_of(row.name("device")));
  scenario.set_path("system.links.slot", row.yaml("between: [cpu, gpu]"));
  Tree& op = scenario.find("workload")->find("ops")->items.emplace_back(op_of(row));
  op.set("repeat", row.yaml(std::to_string(chain)));
  Experiment experiment = scenario_experiment(row, scenario, chain);
  if (mode == "stream") {
    experiment.constants = [host](const Calibration& calibration) { return host_constants(host, calibration); };
  }
  if (mode != "eager") return experiment;
  experiment.constants = [framework](const Calibration& calibration) {
    std::vector<Constant> constants = framework_constants(framework, calibration);
    std::erase_if(constants, [](const Constant& constant) { return constant.key != "dispatch"; });
    return constants;
  };
  experiment.answer = [row, scenario, host, framework](const Calibration& calibration) {
    const Seconds launch = read_spec(use_of(host), host_section, calibration).launch +
                           read_spec(use_of(framework), framework_section, calibration).dispatch;
    Tree from_python = scenario;
    from_python.set_path("system.hosts.cpu.launch", row.yaml(fmt::format("{} s", launch.value)));
    return scenario_experiment(row, from_python, chain).answer(calibration);
  };
  return experiment;
}

/// Tables of bandwidths need to know the bytes that an answer moved.
Experiment moving(Bytes bytes, Experiment experiment) {
  experiment.answer = [bytes, answer = std::move(experiment.answer)](const Calibration& calibration) {
    std::vector<Answer> answers = answer(calibration);
    answers.front().bytes = bytes;
    return answers;
  };
  return experiment;
}

/// `pcie4x16` is the catalog's `pcie4-x16`.
Reference link_of(const Row& row) {
  Reference link = row.name("link");
  const std::size_t lanes = link.name.find('x');
  if (link.name.starts_with("pcie") && lanes != std::string::npos && link.name[lanes - 1] != '-')
    link.name.insert(lanes, "-");
  return link;
}

Experiment copy_experiment(const Row& row) {
  if (row.has("time_us") && !row.has("bytes")) throw InputError(row.at("time_us"), "a time needs its 'bytes' too");
  const Bytes bytes = row.get_or("bytes", Bytes(1 << 30), positive());
  const bool inward = row.get<std::string>("direction", one_of({"h2d", "d2h"})) == "h2d";
  const Reference link = link_of(row);
  Tree scenario = row.yaml(
      fmt::format("system: {{hosts: {{cpu: {{}}}}, devices: {{gpu: {{}}}}, links: {{slot: {{between: [cpu, gpu]}}}}}}\n"
                  "workload: {{ops: [{{op: copy, from: {}, to: {}, bytes: {}}}]}}",
                  inward ? "host" : "device", inward ? "device" : "host", bytes.value));
  scenario.set_path("system.links.slot.use", Tree::scalar(link.name, link.position));
  if (row.has("device")) scenario.set_path("system.devices.gpu", use_of(row.name("device")));
  Experiment experiment = moving(bytes, scenario_experiment(row, scenario));
  experiment.constants = [link](const Calibration& calibration) { return link_constants(link, calibration); };
  return experiment;
}

Experiment storage_experiment(const Row& row) {
  const auto bytes = row.get<Bytes>("bytes", positive());
  const bool reads = row.get<std::string>("direction", one_of({"read", "write"})) == "read";
  const Reference store = row.name("storage");
  Tree scenario =
      row.yaml(fmt::format("system: {{hosts: {{cpu: {{}}}}, devices: {{gpu: {{}}}},\n"
                           "  links: {{slot: {{between: [cpu, gpu]}}, drive: {{between: [cpu, disk]}}}}}}\n"
                           "workload: {{ops: [{{{}: disk, bytes: {}}}]}}",
                           reads ? "op: load, from" : "op: save, to", bytes.value));
  scenario.set_path("system.storage.disk", use_of(store));
  Experiment experiment = moving(bytes, scenario_experiment(row, scenario));
  experiment.constants = [store](const Calibration& calibration) { return store_constants(store, calibration); };
  return experiment;
}

}  // namespace

TableKind launch_table() {
  return host_table("launch_overhead", {"device", "mode", "kernel"}, "host", each_row<launch_experiment>);
}

TableKind host_copy_table() {
  TableKind kind = host_table("host_copy", {"link", "direction"}, "device bytes", each_row<copy_experiment>);
  kind.measure = Measure::bandwidth;
  return kind;
}

TableKind storage_table() {
  return host_table("storage", {"storage", "direction", "bytes"}, "", each_row<storage_experiment>);
}

}  // namespace stepsim
