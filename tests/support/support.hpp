#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "sim/core/random.hpp"
#include "sim/io/scenario/load.hpp"
#include "sim/result/simulate.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/systems.hpp"

namespace stepsim::test {

inline constexpr double us = 1e-6;
inline constexpr double ms = 1e-3;

/// Each as `--set` takes it.
using Settings = std::vector<std::string>;

/// The text of a scenario, which messages call `test.yaml`.
Scenario read(const std::string& text, const Settings& settings = {});
Result run(const std::string& text, const Settings& settings = {});
JobResult run_job(const std::string& text, const Settings& settings = {});
double step_s(const std::string& text, const Settings& settings = {});

/// The message with which a run is refused as bad input, or as unable to run. The test fails if it is not.
std::string input_error(const std::function<void()>& action);
std::string input_error(const std::string& text, const Settings& settings = {});
std::string cannot_run(const std::string& text, const Settings& settings = {});

/// All the warnings of a run, one to a line.
std::string warnings_of(const Result& result);

double exposed_s(const JobResult& job, Term term);
double busy_s(const JobResult& job, Term term);
double bytes_of(const JobResult& job, MemoryKind kind);
KernelSummary kernel_named(const JobResult& job, std::string_view name);
const Table& table_named(const std::vector<Table>& tables, std::string_view name);

/// What one direction of a link carried, by the names of its ends.
std::map<std::pair<std::string, std::string>, double> link_bytes(const Result& result);

/// The attribution of one rank in one measured step.
const Attribution& attribution_of(const JobResult& job, int step, int rank);

/// To a millionth, or to the few picoseconds that rounding to the clock adds.
Approx near(double value);

/// How many seeds a property test draws: `usual`, times the variable STEPSIM_TEST_EFFORT if that is set.
int seeds(int usual);

template <class Item>
Item pick(Random& random, std::initializer_list<Item> items) {
  return items.begin()[random.below(count_of(items))];
}

inline bool one_in(Random& random, int count) {
  return random.below(count) == 0;
}

}  // namespace stepsim::test
