#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/import/trace/chakra_nodes.hpp"

namespace stepsim::test {

/// Plays a process and its GPU, and writes what PyTorch's profiler would. All times are microseconds.
class Profiler {
 public:
  static constexpr int main_stream = 7;
  static constexpr int nccl_stream = 20;

  /// Stretches all the host's work, and all the kernels.
  double host_factor = 1;
  double kernel_factor = 1;
  double launch_time = 4;
  int thread = 1;
  int rank = 0;
  int world = 1;
  std::string device = "Test GPU";
  /// The category names and the text ids of 2021.
  bool is_old = false;

  void work(double time) { now_ += time * host_factor; }
  void kernel(double time, int stream = main_stream, std::string_view name = "add");
  /// An operator that launches kernels, by their names and times. `arguments` are members of a JSON object.
  void run_operator(std::string_view name, std::string_view arguments,
                    const std::vector<std::pair<std::string_view, double>>& kernels);
  /// An `aten::mm` with its shapes.
  void gemm(double time, int m, int n, int k);
  /// One launch for all, as a CUDA graph has.
  void graph(const std::vector<double>& times);
  /// Of floats, after all in the main stream.
  void collective(double time, std::string_view name, double bytes, const std::vector<int>& group = {});
  /// A `send` or a `recv`, in a group of the two ranks.
  void message(double time, std::string_view name, double bytes, int peer);
  /// It returns when the copy is done.
  void copy_from_pageable(double time, double bytes);
  void stream_waits_for(int stream, int other);
  void synchronise(int stream = main_stream);
  void load_batch(double time, bool by_workers = false);
  void end_step();
  void add_event(std::string json) { events_.push_back(std::move(json)); }

  [[nodiscard]] double mean_step_s() const { return (step_begin_ - origin) / steps_ * 1e-6; }
  [[nodiscard]] std::string json() const;

 private:
  static constexpr double origin = 1.7e12;

  void span(std::string_view category, std::string_view name, double begin, double end,
            std::string_view arguments = "");
  void call(std::string_view name, double begin);
  void on_device(std::string_view category, std::string_view name, int stream, double time,
                 std::string_view arguments = "");
  void launch(std::string_view name = "cudaLaunchKernel");
  void nccl_kernel(double time, std::string_view name, double bytes, const std::vector<int>& group,
                   std::string_view more_notes);

  std::vector<std::string> events_;
  std::map<int, double> free_from_;
  double now_ = origin;
  double step_begin_ = origin;
  int steps_ = 0;
  int correlation_ = 100;
};

struct TestNode {
  std::uint64_t id = 0;
  ChakraType type = ChakraType::compute;
  std::uint64_t duration_us = 0;
  std::vector<std::uint64_t> after;
  std::map<std::string, std::int64_t> attributes;
  std::string group;
};

/// The bytes of a Chakra trace. The layout of 2023 has no header, and its dependencies in field 4.
std::string chakra_file(const std::vector<TestNode>& nodes, bool of_2023 = false);

/// Stored and not compressed, so that it is as long as its content.
std::string gzipped(std::string_view bytes);

}  // namespace stepsim::test
