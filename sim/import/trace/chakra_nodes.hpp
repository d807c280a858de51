#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/quantity.hpp"
#include "sim/import/trace/trace_bytes.hpp"

// A Chakra execution trace as its file has it. The numbers are those of MLCommons' et_def.proto.

namespace stepsim {

enum class ChakraType : std::uint8_t { invalid, metadata, load, store, compute, send, receive, collective, unknown };

struct ChakraNode {
  std::uint64_t id = 0;
  std::string name;
  ChakraType type = ChakraType::invalid;
  std::vector<std::uint64_t> dependencies;
  std::uint64_t start_us = 0;
  Seconds duration;

  bool on_host = false;
  std::optional<double> thread;
  std::optional<double> stream;
  std::optional<double> comm_type;
  std::optional<double> source;
  std::optional<double> destination;
  double tag = 0;
  std::string group;
  Bytes comm_size;
  Bytes tensor_size;
  Flops flops;
};

bool starts_like_chakra_trace(std::string_view start);

std::vector<ChakraNode> read_chakra_nodes(TraceBytes& bytes);

}  // namespace stepsim
