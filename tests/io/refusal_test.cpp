#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

const std::string sound = R"(system:
  devices:
    gpu: {count: 8}
  switches: {fabric: {}}
  links:
    port: {between: [gpu, fabric], bandwidth: 100 GB/s}
workload:
  ops:
    - {op: all_reduce, bytes: 1 GB}
)";

const std::string sound_training = R"(system: {use: dgx-h100, nodes: 2}
workload:
  training:
    model: gpt2
    batch: {global: 16, micro: 1}
    parallel: {data: 16}
)";

/// One edit that spoils a sound scenario, and what the message must say beside the line of the edit.
struct Mistake {
  std::string right;
  std::string wrong;
  std::vector<std::string> words;
};

void check_refused(std::string text, const Mistake& mistake) {
  CAPTURE(mistake.wrong);
  const std::size_t at = text.find(mistake.right);
  REQUIRE(at != std::string::npos);
  const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
  const std::string message = input_error(text.replace(at, mistake.right.size(), mistake.wrong));
  CHECK_THAT(message, says(fmt::format("test.yaml:{}:", line)));
  for (const std::string& word : mistake.words) CHECK_THAT(message, says(word));
}

}  // namespace

TEST_CASE("A mistake in a system or an op is refused at its line, with the cure", "[io]") {
  CHECK(run(sound).warnings.empty());
  for (const Mistake& mistake :
       std::vector<Mistake>{{"bandwidth", "bandwith", {"did you mean 'bandwidth'"}},
                            {"100 GB/s", "400 gb/s", {"bits"}},
                            {"100 GB/s", "400", {"GB/s"}},
                            {"100 GB/s", "100 ms", {"time", "bandwidth"}},
                            {"100 GB/s", "0 GB/s", {"above 0"}},
                            {"100 GB/s", "100 GB/s, latency: -1 us", {"at least 0"}},
                            {"100 GB/s", "100 GB/s, pairs: [[gpu0, fabric]]", {"between", "pairs"}},
                            {"gpu, fabric", "gpu, fabrik", {"did you mean 'fabric'"}},
                            {"count: 8", "count: 8, count: 4", {"'count' is already given"}},
                            {"count: 8", "count: 8x", {"8x"}},
                            {"count: 8", "count: 2.5", {"whole"}},
                            {"count: 8", "count: .nan", {".nan"}},
                            {"count: 8", "count: [8]", {"takes a number"}},
                            {"count: 8", "use: ib-ndr", {"belongs under system.links"}},
                            {"switches", "storage: {pool: lustre}\n  switches", {"shared_storage"}},
                            {"all_reduce", "all_reduse", {"did you mean 'all_reduce'"}},
                            {"1 GB}", "1 GB, flops: 1e9}", {"flops"}},
                            {"1 GB}", "1 GB, ranks: [8]}", {"8"}},
                            {"1 GB}", "1 GB, after: [nothing]}", {"nothing"}},
                            {"all_reduce", "load, from: nowhere", {"nowhere"}}}) {
    check_refused(sound, mistake);
  }
}

TEST_CASE("A mistake in a training job is refused at its line, with the cure", "[io]") {
  CHECK(run(sound_training).warnings.empty());
  for (const Mistake& mistake : std::vector<Mistake>{{"dgx-h100", "dgx-h10", {"did you mean 'dgx-h100'"}},
                                                     {"nodes: 2", "nodes: 1e12", {"2,097,152"}},
                                                     {"gpt2", "nowhere/config.json", {"nowhere/config.json"}},
                                                     {"gpt2", "{use: gpt2, sequence: null}", {"sequence"}},
                                                     {"global: 16", "global: 20", {"batch of 20", "such as 32"}},
                                                     {"data: 16", "data: 64", {"64 ranks", "16 devices"}},
                                                     {"data: 16", "tensor: 8", {"12 heads"}},
                                                     {"data: 16", "tensor: 3", {"do not fill"}},
                                                     {"data: 16", "expert: 2", {"no experts"}},
                                                     {"data: 16", "sharding: zero4", {"zero"}}}) {
    check_refused(sound_training, mistake);
  }
}

TEST_CASE("A message has the column too, or names the setting", "[io]") {
  CHECK_THAT(input_error("system: {nodez: 2}\nworkload: {}"), says("test.yaml:1:10: "));
  CHECK_THAT(input_error(sound, {"system.nodez=2"}), says("--set system.nodez=2: "));
}

TEST_CASE("A key in the wrong mapping is told where it belongs", "[io]") {
  CHECK_THAT(input_error(sound, {"nodes=2"}), says("it is a key of system and workload.placement."));
  CHECK_THAT(input_error(sound_training, {"workload.training.tensor=2"}), says("workload.training.parallel"));
  CHECK_THAT(input_error(sound, {"system.peak=1 TFLOP/s"}), says("system.devices.NAME"));
  CHECK_THAT(input_error(sound, {"system.workload={}"}), says("the top of the file"));
  CHECK_THAT(input_error("system: h100\nworkload: {}"), says("did you mean 'dgx-h100'"));
}

TEST_CASE("Other tools' words are answered with ours", "[io]") {
  const auto training = [](const std::string& setting) {
    return input_error(sound_training, {"workload.training." + setting});
  };
  CHECK_THAT(training("parallel.tp=2"), says("use 'parallel.tensor'"));
  CHECK_THAT(training("seq_len=512"), says("use 'training.sequence'"));
  CHECK_THAT(training("parallel.sharding=FSDP"), says("did you mean 'zero3'"));
  CHECK_THAT(training("batch=256"), says("global or micro"));
  CHECK_THAT(training("whole_run.restart=10m"), says("min, h and d"));
  CHECK_THAT(training("model=Qwen/Qwen3-32B"), says("config.json"));
  CHECK_THAT(training("checkpoint={every: 5, to: s3}"), says("nvme") && says("shared_storage"));
  CHECK_THAT(input_error(sound_training, {"system.degrade=[{part: node1, speed: 0.5}]"}), says("'node1."));
}

TEST_CASE("A setting that swaps a part keeps its count, and one that the file overrides warns", "[io]") {
  CHECK(run(sound, {"system.devices.gpu=h100-sxm"}).headline().ranks == 8);
  CHECK(run(sound, {"system.devices.gpu={use: h100-sxm, count: 2}"}).headline().ranks == 2);
  CHECK(run(sound, {"system.devices.gpu.use=h100-sxm"}).warnings.empty());
  CHECK(run(sound_training, {"system.use=dgx-b200", "system.devices.gpu.use=h200-sxm"}).warnings.empty());
  const std::string resolved = run(sound_training).scenario_text;
  CHECK_THAT(warnings_of(run(resolved, {"system.use=dgx-b200"})), says("override those of 'dgx-b200'"));
}

TEST_CASE("A misnamed tier of memory warns", "[io]") {
  CHECK_THAT(warnings_of(run(sound_training, {"system.devices.gpu.memory.vram.capacity=40 GB"})),
             says("'vram' is a tier of its own") && says("hbm"));
}

TEST_CASE("A missing route and a cycle of waits are bad input", "[io]") {
  CHECK_THAT(input_error(sound, {"system.links=null", "system.devices.gpu.count=2"}), says("gpu0") && says("gpu1"));
  CHECK_THAT(input_error(one_switch + ops("{name: alpha, op: kernel, time: 1 ms, stream: a, after: [beta]},"
                                          "{name: beta, op: kernel, time: 1 ms, stream: b, after: [alpha]}")),
             says("alpha") && says("beta"));
}

TEST_CASE("A setting without effect is a warning", "[io]") {
  CHECK_THAT(warnings_of(run(sound_training, {"workload.training.parallel.shard_group=4"})),
             says("'shard_group' has no effect"));
  CHECK_THAT(warnings_of(run(one_switch + flows("{from: gpu0, to: gpu1, bytes: 1}"), {"run.steps=3"})),
             says("no effect"));
}

TEST_CASE("A seed warns unless something is drawn at random", "[io]") {
  CHECK_THAT(warnings_of(run(sound, {"run.seed=7"})), says("'seed' has no effect"));
  CHECK(run(sound, {"run.seed=7", "run.jitter.kernel=0.1"}).warnings.empty());
  CHECK(run(sound_training, {"run.seed=7", "workload.placement.order=scattered"}).warnings.empty());
}

TEST_CASE("Inference warns of a key for training that is laid over its framework, and of no other", "[io]") {
  const auto serving = [](const std::string& framework) {
    return "system: dgx-h100\nworkload: {inference: {model: gpt2, prompt: 8, generate: 2, framework: " + framework +
           "}}";
  };
  CHECK(run(serving("megatron-core")).warnings.empty());
  CHECK(run(serving("{bucket: 1 MB, dispatch: 5 us}")).warnings.empty());
  CHECK_THAT(warnings_of(run(serving("{use: pytorch, bucket: 1 MB}"))), says("'bucket' has no effect on inference"));
  CHECK_THAT(warnings_of(run(serving("pytorch"), {"workload.inference.framework.reduce=fp32"})), says("'reduce'"));
}

TEST_CASE("What yaml-cpp would swallow or never finish is refused", "[io]") {
  CHECK_THAT(input_error(sound + "---\nrun: {steps: 2}"), says("test.yaml:11:") && says("document"));
  CHECK_THAT(input_error(","), says("test.yaml:1:"));
  CHECK_THAT(input_error(""), says("a scenario is a mapping"));
  CHECK_THAT(input_error("description: \"open\n" + sound), says("test.yaml:1:") && says("quote"));
  CHECK_THAT(input_error("system: " + std::string(1000, '[')), says("nested"));
  CHECK_THAT(input_error("system: &loop {hosts: *loop}"), says("its own anchor"));
  CHECK_THAT(input_error("system:\n\tnodes: 2"), says("tabs"));
  std::string bomb = "a0: &a0 [x]\n";
  for (int level = 1; level < 40; ++level) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  CHECK_THAT(input_error(bomb), says("aliases expand"));
}

}  // namespace stepsim::test
