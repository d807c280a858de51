#include <algorithm>
#include <string>

#include "sim/import/importer.hpp"
#include "sim/import/trace/read_trace.hpp"
#include "sim/import/trace/trace_names.hpp"
#include "tests/support/support.hpp"
#include "tests/support/traces.hpp"

namespace stepsim::test {
namespace {

Profiler small_job(int rank = 0, int world = 2) {
  Profiler profiler;
  profiler.rank = rank;
  profiler.world = world;
  profiler.device = "NVIDIA H200";
  for (const double time : {300, 320, 900}) {
    profiler.load_batch(100);
    profiler.copy_from_pageable(50, 1e5);
    profiler.gemm(time, 1024, 2048, 512);
    profiler.collective(200, "allreduce", 1e6);
    profiler.synchronise(Profiler::nccl_stream);
    profiler.end_step();
  }
  return profiler;
}

std::vector<TestNode> small_graph() {
  return {{0, ChakraType::compute, 10},
          {1, ChakraType::collective, 0, {0}, {{"comm_type", 0}, {"comm_size", 1000}}},
          {2, ChakraType::compute, 10, {1}}};
}

std::string refusal_of(const std::string& bytes) {
  return input_error([&] { parse_trace("t", bytes); });
}

std::string doubts_of(const Trace& trace) {
  std::string text;
  for (const std::string& doubt : trace.doubts) text += doubt + '\n';
  return text;
}

int count_ops(const Trace& trace, TracedKind kind) {
  return static_cast<int>(std::ranges::count(trace.ranks.front().ops, kind, &TracedOp::kind));
}

std::string replaced(std::string text, std::string_view old_text, std::string_view new_text) {
  REQUIRE(text.find(old_text) != std::string::npos);
  for (std::size_t at = 0; (at = text.find(old_text, at)) != std::string::npos; at += new_text.size())
    text.replace(at, old_text.size(), new_text);
  return text;
}

/// The kinds of op for which the last op of a kind waits.
std::vector<TracedKind> awaited_by_last(const Trace& trace, TracedKind kind) {
  const RankTrace& rank = trace.ranks.front();
  int last = count_of(rank.ops) - 1;
  while (rank.ops.at(last).kind != kind) --last;
  std::vector<TracedKind> kinds;
  for (const int awaited : rank.waits_of(last)) kinds.push_back(rank.ops[awaited].kind);
  return kinds;
}

TEST_CASE("a trace reads the same however it was saved", "[io][trace]") {
  const std::string json = small_job().json();
  const std::size_t list = json.find("[\n");
  const Folder folder;
  for (const std::string& bytes :
       {json, gzipped(json), "\xef\xbb\xbf" + replaced(json, "\n", "\r\n"), replaced(json, "\n", ""),
        replaced(json, "\n]", ",\n]"), json.substr(list, json.rfind(']') + 1 - list), replaced(json, "\"cuda", "\"hip"),
        replaced(json, R"("device": 0,)", R"("device": 0, "blocks per SM": inf,)"),
        replaced(json, "},\n", "}," + std::string(100'000, ' '))}) {
    const Trace trace = read_trace(folder.write("t", bytes), {});
    CHECK(count_ops(trace, TracedKind::kernel) == 3);
    CHECK(count_ops(trace, TracedKind::collective) + count_ops(trace, TracedKind::unknown_collective) == 3);
    CHECK(count_ops(trace, TracedKind::host_wait) == 6);
    CHECK(trace.ranks.front().step_times.size() == 3);
    CHECK(trace.loading == Loading::in_process);
  }
}

TEST_CASE("a Chakra header may be longer than a byte can say", "[io][trace]") {
  // 210 bytes: a version of 2 + 5, and an attribute of 3 + 200.
  const std::string header = std::string("\xd2\x01") + "\x0a\x05" + "0.0.4" + "\x12\xc8\x01" + std::string(200, 'x');
  CHECK(parse_trace("t", header + chakra_file(small_graph(), true)).events == 3);
}

TEST_CASE("what is not understood is counted", "[io][trace]") {
  Profiler profiler = small_job();
  for (int count = 0; count < 2; ++count) profiler.add_event(R"({"ph": "X", "cat": "npu_task", "ts": 1, "dur": 1})");
  profiler.add_event(R"({"ph": "X", "cat": "kernel", "name": "lost", "ts": 0, "dur": 0})");
  profiler.add_event("{\"ph\": \"i\", \"name\": \"stray \xff\x01 bytes\"}");
  const std::string doubts = doubts_of(parse_trace("t", replaced(profiler.json(), "In msg", "Other")));
  CHECK_THAT(doubts, says("category 'npu_task', which are ignored: 2"));
  CHECK_THAT(doubts, says("no valid time, which are ignored: 1"));
  CHECK_THAT(doubts, says("JSON forbids, which are read as spaces: 1"));
  CHECK_THAT(doubts, says("keep their traced times on any network: 3"));
  CHECK(parse_trace("t", small_job().json()).doubts.empty());
}

TEST_CASE("a trace without steps is one step, and one without a device is all the host's", "[io][trace]") {
  Profiler profiler;
  profiler.load_batch(700);
  const Trace trace = parse_trace("t", profiler.json());
  CHECK(trace.ranks.front().step_times.at(0).value == Approx(700 * us));
  CHECK_THAT(doubts_of(trace), says("no ProfilerStep marks") && says("no device events"));
}

TEST_CASE("a stated wait between streams is taken at its word", "[io][trace]") {
  Profiler profiler;
  profiler.collective(100, "allreduce", 1e6);  // Its calls have the correlations 101 and 102.
  profiler.kernel(10, 9);
  profiler.work(500);
  profiler.stream_waits_for(Profiler::main_stream, 9);
  profiler.kernel(10);
  profiler.end_step();
  CHECK(awaited_by_last(parse_trace("t", profiler.json()), TracedKind::kernel).size() == 2);
  profiler.add_event(R"({"ph": "X", "cat": "cuda_sync", "name": "Stream Wait Event", "ts": 1.7e12, "dur": 1, "args": )"
                     R"({"device": 0, "stream": 7, "correlation": 104, "wait_on_stream": 9, )"
                     R"("wait_on_cuda_event_record_corr_id": 103}})");
  CHECK(awaited_by_last(parse_trace("t", profiler.json()), TracedKind::kernel) == std::vector{TracedKind::kernel});
}

TEST_CASE("a launch that stalls on a full queue is a wait, and not the host's work", "[io][trace]") {
  for (const int queued : {10, 1000}) {
    Profiler profiler;
    for (int count = 0; count < queued; ++count) profiler.kernel(100);
    profiler.launch_time = 100;
    profiler.kernel(100);
    profiler.end_step();
    CHECK(count_ops(parse_trace("t", profiler.json()), TracedKind::host_wait) == (queued == 1000 ? 1 : 0));
  }
}

TEST_CASE("work that was queued before the trace began counts, with collectives like the later ones", "[io][trace]") {
  Profiler profiler = small_job();
  profiler.add_event(R"({"ph": "X", "cat": "kernel", "name": "ncclDevKernel_Generic", "ts": 1.7e12, "dur": 90, )"
                     R"("args": {"device": 0, "stream": 20, "correlation": 5}})");
  const Trace trace = parse_trace("t", profiler.json());
  CHECK(count_ops(trace, TracedKind::collective) == 4);
  CHECK_THAT(doubts_of(trace), says("like later ones: 1"));
}

TEST_CASE("a damaged trace gets its cause and its place", "[io][trace]") {
  const std::string json = small_job().json();
  const std::size_t line_4 = json.find('\n', json.find('\n', json.find('\n') + 1) + 1) + 1;
  CHECK_THAT(refusal_of(json.substr(0, line_4 + 30)), says("t:4:1: the trace is cut short"));
  CHECK_THAT(refusal_of(std::string(json).erase(line_4 - 2, 1)), says("t:4:1") && says("',' is missing"));
  CHECK_THAT(refusal_of(std::string(json).erase(json.find(':', line_4), 1)), says("t:4:1: the trace is damaged"));
  CHECK_THAT(refusal_of(replaced(json, R"("dur")", R"("time")")), says("t:2:1") && says("'dur'"));
  CHECK_THAT(refusal_of(json + json), says("more follows the end"));
  CHECK_THAT(refusal_of(R"({"traceEvents": []})"), says("no events"));
  CHECK_THAT(refusal_of("time,name\n"), says("neither a PyTorch profiler trace nor a Chakra trace"));
  const Folder folder;
  const std::string cut = folder.write("t.gz", gzipped(json).substr(0, 2000));
  CHECK_THAT(input_error([&] { read_trace(cut, {}); }), says("t.gz: the gzip data is cut short"));

  const std::string graph = chakra_file(small_graph());
  CHECK_THAT(refusal_of(graph.substr(0, graph.size() - 2)), says("message 4, at byte") && says("cut short"));
  CHECK_THAT(refusal_of(chakra_file({{1, ChakraType::compute, 5, {2}}, {2, ChakraType::compute, 5, {1}}})),
             says("depending on itself"));
  CHECK_THAT(refusal_of(chakra_file({{1}, {1}})), says("two nodes have the id 1"));
  CHECK_THAT(refusal_of(chakra_file({{1, ChakraType::collective, 0, {}, {{"comm_size", -5}}}})),
             says("'comm_size' is -5"));
  CHECK_THAT(doubts_of(parse_trace("t", chakra_file({{1, ChakraType::compute, 5, {9}}}))),
             says("nodes that the file lacks"));
}

TEST_CASE("a profiler trace that is cut anywhere is refused", "[io][trace]") {
  const std::string json = small_job().json();
  for (std::size_t size = 0; size + 1 < json.size(); size += 7)
    CHECK_THROWS_AS(parse_trace("t", json.substr(0, size)), InputError);
}

TEST_CASE("a spoiled trace is refused or replayed, and nothing worse", "[io][trace]") {
  const Folder folder;
  int replayed = 0;
  for (int seed = 0; seed < seeds(200); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    std::string bytes = seed % 2 == 0 ? small_job().json() : chakra_file(small_graph());
    for (int count = 1 + random.below(3); count > 0; --count)
      bytes[random.below(count_of(bytes))] = pick(random, {'0', '9', '-', '"', '}', 'e', '\0', '\x7f', '\xff', '\x08'});
    try {
      const std::string path = folder.write(std::to_string(seed), bytes);
      const double step = step_s(fmt::format("system: dgx-h100\nworkload: {{trace: '{}'}}", path));
      CHECK(step >= 0);
      ++replayed;
    } catch (const InputError& error) {
      CHECK(error.placed());
    }
  }
  CHECK(replayed > 0);
}

TEST_CASE("a folder must hold one recording of one job", "[io][trace]") {
  const auto refusal = [](const std::map<std::string, std::string>& files) {
    const Folder folder;
    std::filesystem::path file;
    for (const auto& [name, bytes] : files) file = folder.write(name, bytes);
    return input_error([&] { read_trace(file.parent_path(), {}); });
  };
  const std::string json = small_job().json();
  const std::string graph = chakra_file(small_graph());
  CHECK_THAT(refusal({{"a.json", json}, {"b.json", json}}), says("are of the same rank"));
  CHECK_THAT(refusal({{"a.json", json}, {"b.json", small_job(1, 4).json()}}), says("different numbers of ranks"));
  CHECK_THAT(refusal({{"a.json", json}, {"b.json.gz", ""}}), says("b.json.gz: this is neither"));
  CHECK_THAT(refusal({{"a.json", json}, {"a.0.et", graph}}), says("both"));
  CHECK_THAT(refusal({{"a.0.et", graph}, {"a.2.et", graph}}), says("where rank 1 should"));
}

TEST_CASE("an imported trace is a scenario that replays it, with a table of its GEMMs", "[io][trace]") {
  const Profiler profiler = small_job();
  const Folder folder;
  const std::string path = folder.write("my: #1 'trace'.json", profiler.json());
  const Imported imported = import_any(path, folder.write("job.yaml", ""), {});
  std::map<std::string, std::string> side_files;
  for (const Imported::SideFile& file : imported.side_files) {
    folder.write("job" + file.ending, file.text);
    side_files[file.ending] = file.text;
  }
  CHECK_THAT(side_files[".gemm.csv"], says("h200-sxm,bf16,1,1024,2048,512,320.000,trace"));
  const std::string scenario = folder.write("job.yaml", imported.text);
  const auto job = [&](const Settings& settings) {
    return simulate(load_scenario(scenario, {"", settings})).jobs.front();
  };
  CHECK(job({}).step_time.value == Approx(profiler.mean_step_s()).epsilon(1e-4));
  CHECK(job({}).ranks == 2);
  CHECK(job({"system.nodes=4"}).ranks == 8);
  CHECK(exposed_s(job({"system.use=dgx-a100"}), Term::compute) > 1.3 * exposed_s(job({}), Term::compute));
}

TEST_CASE("communication is known by its kernel's own name", "[io][trace]") {
  for (const std::string_view name :
       {"void dpsk::ep::internode::combine<false, 8, __nv_bfloat16, 16>(int4*)",
        "void deep_ep::internode_ll::dispatch<(bool)1, (bool)1, (int)7168>(void*)",
        "void deep_ep::intranode::notify_dispatch<8>(int const*)", "_ZN5aiter26cross_device_reduce_1stageIfLi8EEEvPv",
        "kuserbuffers_pushrecv(int, int)", "void mscclpp::executionKernel<float>(int)", "mscclKernel_Sum_half_Simple",
        "c10d::symmetric_memory::barrier_kernel(unsigned int**)", "nvshmemi_proxy_quiet_entrypoint()",
        "void (anonymous namespace)::two_shot_all_reduce_kernel_inplace<c10::BFloat16, 16, 8>(int)",
        "void tensorrt_llm::kernels::oneShotAllReduceKernel<__half, 8, true>(int)",
        "void (anonymous namespace)::dispatchKernel<10u, true, true>(int*)"}) {
    INFO(name);
    CHECK(kind_of_device_event("kernel", name) == TracedKind::collective);
  }
  for (const std::string_view name :
       {"triton_poi_fused_all_reduce_add_0", "void deep_ep::layout::get_dispatch_layout<256, 32, 8>(long const*)",
        "void cdpsk::ep::CUB_200::DeviceScanKernel<int>(int*)", "void dpsk::gemm::fp8_gemm_kernel<7168>(int)",
        "void at::native::reduce_kernel<512, 1>(int)", "void softmax<cub::WarpAllReduce<float>>(float*)",
        "void vllm::rms_norm_kernel<c10::BFloat16>(int)"}) {
    INFO(name);
    CHECK(kind_of_device_event("kernel", name) == TracedKind::kernel);
  }
}

TEST_CASE("DeepEP between nodes goes with the network, and inside one does not", "[io][trace]") {
  for (const auto& [name, slowdown] : {std::pair{"void dpsk::ep::internode::dispatch<false, 2, true, 8>(int4*)", 4.0},
                                       {"void deep_ep::intranode::dispatch<8, 768>(int4*)", 1.0}}) {
    Profiler profiler;
    profiler.world = 16;
    profiler.device = "NVIDIA H800";
    profiler.kernel(20'000, Profiler::main_stream, name);
    profiler.synchronise();
    profiler.end_step();
    const Folder folder;
    const std::string scenario = folder.write(
        "job.yaml", import_any(folder.write("t.json", profiler.json()), folder.write("job.yaml", ""), {}).text);
    const auto step_s = [&](const Settings& settings) {
      return simulate(load_scenario(scenario, {"", settings})).jobs.front().step_time.value;
    };
    CHECK(step_s({}) == Approx(profiler.mean_step_s()).epsilon(1e-3));
    CHECK(step_s({"system.network.link.bandwidth=100 Gb/s"}) == Approx(slowdown * step_s({})).epsilon(0.03));
  }
}

TEST_CASE("a trace of a GPU that the catalog lacks is not scaled from some other", "[io][trace]") {
  Profiler profiler = small_job();
  profiler.device = "NVIDIA L20";
  const Folder folder;
  const std::string path = folder.write("t.json", profiler.json());
  const Imported imported = import_any(path, "", {});
  CHECK_THAT(imported.text, says("--device l40s") && !says("traced_on") && !says("a100"));
  CHECK_THAT(import_any(path, "", {.device = "l40s"}).text, says("traced_on"));
}

TEST_CASE("a table of attention has the time of whole calls that ran alone", "[io][trace]") {
  constexpr std::string_view queries = "[2, 16, 1024, 64]";
  constexpr std::string_view keys = "[2, 4, 1024, 64]";
  const std::string types = R"("Input type": ["c10::Half", "c10::Half"])";
  Profiler profiler;
  profiler.device = "NVIDIA H200";
  const auto forward = [&](double time) {
    profiler.run_operator(
        "aten::_scaled_dot_product_flash_attention",
        fmt::format(R"("Input Dims": [{0}, {1}, {1}], {2}, "Concrete Inputs": ["", "", "", "0.", "True", "False"])",
                    queries, keys, types),
        {{"flash_fwd_kernel", time}});
    profiler.work(1000);
  };
  for (const double time : {90, 700, 100}) forward(time);
  // The truth values before `is_causal` are a list.
  profiler.run_operator(
      "aten::_scaled_dot_product_efficient_attention_backward",
      fmt::format(R"("Input Dims": [{0}, {0}, {1}], {2}, "Concrete Inputs": ["", "", "", "0.1", "[True]", "False"])",
                  queries, keys, types),
      {{"elementwise_kernel", 20}, {"fmha_cutlassB_f16", 240}});
  profiler.work(1000);
  profiler.kernel(5000, 9);
  for (const double time : {800, 800}) forward(time);
  profiler.end_step();
  const Folder folder;
  const Imported imported = import_any(folder.write("t.json", profiler.json()), folder.write("job.yaml", ""), {});
  const auto table = std::ranges::find(imported.side_files, ".attention.csv", &Imported::SideFile::ending);
  REQUIRE(table != imported.side_files.end());
  CHECK(table->text ==
        "device,dtype,pass,causal,batch,seq,heads,kv_heads,head_dim,kernel,time_us,source\n"
        "h200-sxm,fp16,bwd,0,2,1024,16,4,64,flash1,260.000,trace\n"
        "h200-sxm,fp16,fwd,1,2,1024,16,4,64,flash2,100.000,trace\n");
}

TEST_CASE("a kernel's name tells what limits it, whatever its library is called", "[io][trace]") {
  for (const char* name :
       {"fbgemm_gpu::permute_2D_lengths_kernel<int>", "cudnn::winograd_nonfused::winogradWgradData4x4",
        "cutlass::Kernel<reduction::kernel::ReduceSplitK>", "flash_bwd_convert_dq_kernel",
        "im2col4d_kernel(cudnnConvolutionStruct)"}) {
    CAPTURE(name);
    CHECK(kernel_by_name(name).work == TracedWork::memory);
  }
  const TracedKernel gemm = kernel_by_name("cutlass::Kernel<ImplicitGemmConvolution<transform::Tile, tfloat32_t>>");
  CHECK(gemm.work == TracedWork::gemm);
  CHECK(gemm.dtype == Dtype::tf32);
}

TEST_CASE("a convolution has its operands' type", "[io][trace]") {
  Profiler profiler;
  profiler.run_operator("aten::_convolution", R"("Input type": ["c10::BFloat16"])", {{"kernel_grouped_conv_fwd", 50}});
  CHECK(parse_trace("t", profiler.json()).ranks.front().kernels.at(0).dtype == Dtype::bf16);
}

TEST_CASE("a command reads a trace once, and the next command sees that its file was replaced", "[io][trace]") {
  const Folder folder;
  const std::string path = folder.write("old", small_job(0).json());
  const std::string other = folder.write("new", small_job(1).json());
  const InputFiles inputs;
  const std::shared_ptr<const Trace> first = shared_trace(path, {}, inputs);
  std::filesystem::last_write_time(other, std::filesystem::last_write_time(path));
  std::filesystem::rename(other, path);
  CHECK(shared_trace(path, {}, inputs) == first);
  CHECK(shared_trace(path, {}, InputFiles())->ranks.front().rank == 1);
}

TEST_CASE("ranks are lined up only by what they all do together, and other steps are doubted", "[io][trace]") {
  const Folder folder;
  std::filesystem::path file;
  for (const int rank : {0, 2}) {  // Of two stages of a pipeline, which begin together.
    Profiler profiler;
    profiler.rank = rank;
    profiler.world = 4;
    profiler.work(1000 * rank);
    profiler.collective(100, "allreduce", 1e6, {rank, rank + 1});
    profiler.work(5000 - 1000 * rank);
    profiler.end_step();
    file = folder.write(std::to_string(rank), replaced(profiler.json(), "Step#", fmt::format("Step#{}", rank)));
  }
  const Trace trace = read_trace(file.parent_path(), {});
  for (const RankTrace& rank : trace.ranks) CHECK(rank.lateness.value == 0);
  CHECK_THAT(doubts_of(trace), says("steps have other numbers"));
}

TEST_CASE("names from a trace cannot steer a terminal", "[io][trace]") {
  Profiler profiler;
  profiler.kernel(10, 7, R"(red\u001b[31m)" + std::string(500, 'x'));
  const std::string name = parse_trace("t", profiler.json()).ranks.front().names.at(0);
  CHECK(name.find('\x1b') == std::string::npos);
  CHECK(name.size() < 110);
  const Trace graph = parse_trace("t", replaced(chakra_file({{1, ChakraType::compute, 5}}), "node", "\x1b[2J"));
  CHECK(graph.ranks.front().names.at(0) == "?[2J 1");
}

}  // namespace
}  // namespace stepsim::test
