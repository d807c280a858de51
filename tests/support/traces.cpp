#include "tests/support/traces.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

namespace stepsim::test {
namespace {

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

std::string number_field(unsigned field, std::uint64_t number) {
  return varint(field << 3U) + varint(number);
}

std::string with_length(const std::string& bytes) {
  return varint(bytes.size()) + bytes;
}

std::string bytes_field(unsigned field, const std::string& bytes) {
  return varint(field << 3U | 2U) + with_length(bytes);
}

}  // namespace

void Profiler::span(std::string_view category, std::string_view name, double begin, double end,
                    std::string_view arguments) {
  events_.push_back(fmt::format(
      R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 9, "tid": {}, "ts": {:.3f}, "dur": {:.3f}, "args": {{{}}}}})",
      is_old && category != "Runtime" ? "Operator" : category, name,
      is_old ? fmt::format(R"("{}")", thread) : std::to_string(thread), begin, end - begin, arguments));
}

void Profiler::call(std::string_view name, double begin) {
  span(is_old ? "Runtime" : "cuda_runtime", name, begin, now_, fmt::format(R"("correlation": {})", ++correlation_));
}

void Profiler::launch(std::string_view name) {
  const double begin = now_;
  work(launch_time);
  call(name, begin);
}

void Profiler::on_device(std::string_view category, std::string_view name, int stream, double time,
                         std::string_view arguments) {
  const double begin = std::max(now_, free_from_[stream]);
  free_from_[stream] = begin + time;
  const std::string_view old_category = category == "kernel" ? "Kernel" : "Memcpy";
  events_.push_back(fmt::format(R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 0, "tid": {}, "ts": {:.3f}, )"
                                R"("dur": {:.3f}, "args": {{"device": 0, "stream": {}, "correlation": {}{}}}}})",
                                is_old ? old_category : category, name, stream, begin, time, stream, correlation_,
                                arguments));
}

void Profiler::kernel(double time, int stream, std::string_view name) {
  launch();
  on_device("kernel", name, stream, time * kernel_factor);
}

void Profiler::run_operator(std::string_view name, std::string_view arguments,
                            const std::vector<std::pair<std::string_view, double>>& kernels) {
  const double begin = now_;
  for (const auto& [kernel_name, time] : kernels) kernel(time, main_stream, kernel_name);
  span("cpu_op", name, begin, now_ + 0.01, arguments);
}

void Profiler::gemm(double time, int m, int n, int k) {
  run_operator(
      "aten::mm",
      fmt::format(R"("Input Dims": [[{0}, {2}], [{2}, {1}]], "Input type": ["c10::BFloat16", "c10::BFloat16"])", m, n,
                  k),
      {{"ampere_bf16_s16816gemm", time}});
}

void Profiler::graph(const std::vector<double>& times) {
  launch("cudaGraphLaunch");
  for (const double time : times) on_device("kernel", "add", main_stream, time * kernel_factor);
}

void Profiler::collective(double time, std::string_view name, double bytes, const std::vector<int>& group) {
  nccl_kernel(time, name, bytes, group, "");
}

void Profiler::message(double time, std::string_view name, double bytes, int peer) {
  nccl_kernel(time, name, bytes, {std::min(rank, peer), std::max(rank, peer)},
              fmt::format(R"(, "{} Rank": {})", name == "send" ? "Dst" : "Src", peer));
}

void Profiler::nccl_kernel(double time, std::string_view name, double bytes, const std::vector<int>& group,
                           std::string_view more_notes) {
  const double begin = now_;
  stream_waits_for(nccl_stream, main_stream);
  launch();
  const std::string note = fmt::format(R"(, "Collective name": "{}", "In msg nelems": {:.0f}, "dtype": "Float", )"
                                       R"("Group size": {}, "Process Group Ranks": "[{}]"{})",
                                       name, bytes / 4, group.empty() ? world : static_cast<int>(group.size()),
                                       fmt::join(group, ", "), more_notes);
  on_device("kernel", "ncclDevKernel_Generic", nccl_stream, time, is_old ? "" : note);
  span("user_annotation", fmt::format("nccl:{}", name), begin, now_ + 0.01,
       is_old ? fmt::format(R"("Input Dims": [[{:.0f}]], "Input type": ["float"])", bytes / 4) : "");
}

void Profiler::copy_from_pageable(double time, double bytes) {
  const double begin = now_;
  ++correlation_;
  on_device("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", main_stream, time,
            fmt::format(R"(, "bytes": {:.0f})", bytes));
  --correlation_;
  now_ = free_from_[main_stream];
  call("cudaMemcpyAsync", begin);
}

void Profiler::stream_waits_for(int stream, int other) {
  launch("cudaStreamWaitEvent");
  free_from_[stream] = std::max(free_from_[stream], free_from_[other]);
}

void Profiler::synchronise(int stream) {
  const double begin = now_;
  now_ = std::max(now_, free_from_[stream]);
  work(1);
  call("cudaStreamSynchronize", begin);
}

void Profiler::load_batch(double time, bool by_workers) {
  const double begin = now_;
  work(time);
  span(
      "user_annotation",
      fmt::format("enumerate(DataLoader)#_{}DataLoaderIter.__next__", by_workers ? "MultiProcessing" : "SingleProcess"),
      begin, now_);
}

void Profiler::end_step() {
  work(1);
  span("user_annotation", fmt::format("ProfilerStep#{}", ++steps_), step_begin_, now_);
  step_begin_ = now_;
}

std::string Profiler::json() const {
  std::string text = fmt::format(R"({{"schemaVersion": 1, "deviceProperties": [{{"id": 0, "name": "{}"}}],)", device);
  if (world > 1) text += fmt::format(R"("distributedInfo": {{"rank": {}, "world_size": {}}},)", rank, world);
  text += R"("traceEvents": [)";
  for (const std::string& event : events_) text += (&event == events_.data() ? "\n" : ",\n") + event;
  return text + "\n]}\n";
}

std::string chakra_file(const std::vector<TestNode>& nodes, bool of_2023) {
  std::string file = of_2023 ? "" : with_length(bytes_field(1, "0.0.4"));
  for (const TestNode& node : nodes) {
    std::string message = node.id == 0 ? "" : number_field(1, node.id);
    message += bytes_field(2, fmt::format("node {}", node.id)) + number_field(3, static_cast<unsigned>(node.type));
    std::string ids;
    for (const std::uint64_t id : node.after) ids += varint(id);
    if (!ids.empty()) message += bytes_field(of_2023 ? 4 : 5, ids);
    message += number_field(7, node.duration_us);
    for (const auto& [name, value] : node.attributes)
      message += bytes_field(10, bytes_field(1, name) + number_field(9, value));
    if (!node.group.empty()) message += bytes_field(10, bytes_field(1, "pg_name") + bytes_field(29, node.group));
    file += with_length(message);
  }
  return file;
}

std::string gzipped(std::string_view bytes) {
  constexpr int with_gzip_header = MAX_WBITS + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_NO_COMPRESSION, Z_DEFLATED, with_gzip_header, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::vector<Bytef> content(bytes.begin(), bytes.end());
  std::vector<Bytef> file(deflateBound(&stream, content.size()));
  stream.next_in = content.data();
  stream.avail_in = content.size();
  stream.next_out = file.data();
  stream.avail_out = file.size();
  deflate(&stream, Z_FINISH);
  file.resize(stream.total_out);
  deflateEnd(&stream);
  return {file.begin(), file.end()};
}

}  // namespace stepsim::test
