#include "sim/config/keys/entry.hpp"
#include "sim/config/yaml/catalog.hpp"
#include "sim/kernel/cost.hpp"
#include "tests/kernel/one_op.hpp"

namespace stepsim::test {
namespace {

std::string one_device(std::string_view name) {
  return fmt::format("system: {{devices: {{gpu: {}}}}}\n", name);
}

DeviceSpec spec_of(std::string_view name) {
  return read_spec(use_of({std::string(name)}), device_section, Calibration::of_catalog());
}

double square_s(std::string_view device, const std::string& more_keys = "") {
  return step_s(one_device(device) + ops("{" + square + more_keys + "}"));
}

std::string small_model(std::string_view kind, std::string_view keys) {
  return fmt::format("workload: {{{}: {{model: {{use: llama-3.1-8b, layers: 2}}, {}}}}}", kind, keys);
}

/// What a buyer would compare.
std::vector<double> datasheet_of(const DeviceSpec& device) {
  std::vector<double> figures{std::min(device.power.busy, device.power.cap).value, 1.0 * device.units.value_or(0)};
  for (const Dtype type : {Dtype::fp32, Dtype::bf16}) figures.push_back(peak_rate(device.peak, type).value);
  for (const MemorySpec& tier : device.memory)
    figures.insert(figures.end(), {tier.bandwidth.value, tier.capacity.value});
  return figures;
}

bool is_no_worse(const CatalogEntry& better, const CatalogEntry& worse) {
  return !better.architecture.empty() && better.architecture == worse.architecture && better.name != worse.name &&
         std::ranges::equal(datasheet_of(spec_of(better.name)), datasheet_of(spec_of(worse.name)),
                            std::greater_equal());
}

}  // namespace

TEST_CASE("Of two devices of one architecture, the better on paper is no slower", "[kernel]") {
  const std::vector<std::string> workloads{ops("{" + square + "}"),
                                           ops("{" + one_row + "}"),
                                           ops("{op: attention, seq: 4096, heads: 32, head_dim: 128}"),
                                           ops("{op: layernorm, rows: 16384, cols: 4096}"),
                                           small_model("training", "sequence: 1024, lora: {rank: 8}"),
                                           small_model("inference", "prompt: 512, generate: 3")};
  int pairs = 0;
  for (const CatalogEntry& better : catalog()) {
    for (const CatalogEntry& worse : catalog()) {
      if (!is_no_worse(better, worse)) continue;
      ++pairs;
      for (const std::string& workload : workloads) {
        CAPTURE(better.name, worse.name, workload);
        CHECK(step_s(one_device(better.name) + workload) <= step_s(one_device(worse.name) + workload) * (1 + 1e-9));
      }
    }
  }
  CHECK(pairs >= 10);
}

TEST_CASE("Before Ampere, bf16 runs on the fp32 units, and work of no stated type takes fp16", "[kernel]") {
  for (const std::string device : {"v100-sxm-32gb", "t4"}) {
    CAPTURE(device);
    CHECK(square_s(device) == square_s(device, ", dtype: fp16"));
    CHECK(square_s(device, ", dtype: bf16") > square_flops / peak_rate(spec_of(device).peak, Dtype::fp32).value);
    const auto train = [&](std::string_view precision) {
      return run(one_device(device) +
                 small_model("training", fmt::format("sequence: 1024, lora: {{rank: 8}}{}", precision)));
    };
    const Result unstated = train("");
    const Result bf16 = train(", precision: bf16");
    CHECK(unstated.headline().step_time == train(", precision: fp16").headline().step_time);
    CHECK(warnings_of(unstated).empty());
    CHECK(bf16.headline().step_time > unstated.headline().step_time * 2);
    CHECK(warnings_of(bf16).find("no peak for bf16") != std::string::npos);
  }
}

TEST_CASE("A type that a device lacks gains no arithmetic", "[kernel]") {
  const std::string a100 = one_device("a100-sxm-80gb");
  CHECK(square_s("a100-sxm-80gb", ", dtype: fp8") == Approx(square_s("a100-sxm-80gb")).epsilon(1e-3));

  const Settings fp8{"workload.training.precision=fp8"};
  const std::string trains = a100 + small_model("training", "sequence: 1024");
  CHECK(step_s(trains, fp8) == step_s(trains));
  CHECK(run_job(trains, fp8).memory.use.total() == run_job(trains).memory.use.total());
  CHECK(warnings_of(run(trains, fp8)).find("no peak for fp8") != std::string::npos);

  const std::string serves = a100 + small_model("inference", "prompt: 512, generate: 3");
  CHECK(step_s(serves, {"workload.inference.precision=fp8"}) ==
        step_s(serves, {"workload.inference.weight_precision=fp8"}));
}

TEST_CASE("Every GPU from Turing on multiplies int8 faster than 16 bits", "[kernel]") {
  for (const CatalogEntry& entry : catalog()) {
    if (entry.architecture.empty() || entry.architecture == "volta") continue;
    CAPTURE(entry.name);
    CHECK(square_s(entry.name) / square_s(entry.name, ", dtype: int8") > 1.5);
  }
}

TEST_CASE("Inference of no stated framework launches one graph for each token", "[kernel]") {
  const std::string serves = "system: dgx-a100\n" + small_model("inference", "prompt: 5, generate: 4");
  const FrameworkSpec framework = read(serves).workload.inference.value_or(InferenceSpec()).framework;
  const Seconds for_token = framework.micro_batch_overhead + framework.dispatch + read(serves).system.hosts[0].launch;
  CHECK(busy_s(run_job(serves), Term::host) == near(4 * for_token.value));
  CHECK(busy_s(run_job(serves, {"workload.graph=false"}), Term::host) >
        4 * (for_token + framework.dispatch * 20).value);
}

}  // namespace stepsim::test
