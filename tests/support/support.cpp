#include "tests/support/support.hpp"

#include <cstdlib>
#include <stdexcept>

namespace stepsim::test {
namespace {

template <class Error>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  FAIL_CHECK("it was not refused");
  return {};
}

}  // namespace

Scenario read(const std::string& text, const Settings& settings) {
  return read_scenario(parse_yaml(text, {"test.yaml", ""}), "test", {.settings = settings});
}

Result run(const std::string& text, const Settings& settings) {
  return simulate(read(text, settings));
}

JobResult run_job(const std::string& text, const Settings& settings) {
  return run(text, settings).headline();
}

double step_s(const std::string& text, const Settings& settings) {
  return run(text, settings).headline().step_time.value;
}

std::string input_error(const std::function<void()>& action) {
  return message_of<InputError>(action);
}

std::string input_error(const std::string& text, const Settings& settings) {
  return message_of<InputError>([&] { run(text, settings); });
}

std::string cannot_run(const std::string& text, const Settings& settings) {
  return message_of<CannotRun>([&] { run(text, settings); });
}

std::string warnings_of(const Result& result) {
  std::string lines;
  for (const std::string& warning : result.warnings.messages()) lines += warning + "\n";
  return lines;
}

double exposed_s(const JobResult& job, Term term) {
  return job.attribution.exposed[term].value;
}

double busy_s(const JobResult& job, Term term) {
  return job.attribution.busy[term].value;
}

double bytes_of(const JobResult& job, MemoryKind kind) {
  return job.memory.use[kind].value;
}

KernelSummary kernel_named(const JobResult& job, std::string_view name) {
  const KernelSummary* kernel = find_named(job.kernels, name);
  if (kernel == nullptr) throw std::out_of_range(fmt::format("no kernel is called '{}'", name));
  return *kernel;
}

const Table& table_named(const std::vector<Table>& tables, std::string_view name) {
  for (const Table& table : tables) {
    if (table.name() == name) return table;
  }
  throw std::out_of_range(fmt::format("no table is called '{}'", name));
}

std::map<std::pair<std::string, std::string>, double> link_bytes(const Result& result) {
  const Table& links = table_named(result.tables, "links");
  const Column& from = links.column("from");
  const Column& to = links.column("to");
  std::map<std::pair<std::string, std::string>, double> bytes;
  for (std::size_t row = 0; row < links.rows(); ++row) {
    bytes[{from.labels[from.integers[row]], to.labels[to.integers[row]]}] += links.column("bytes").reals[row];
  }
  return bytes;
}

const Attribution& attribution_of(const JobResult& job, int step, int rank) {
  return job.records[job.record_of_step[step]].classes[job.class_of_rank[rank]];
}

Approx near(double value) {
  return Approx(value).epsilon(1e-6).margin(1e-11);
}

int seeds(int usual) {
  const char* effort = std::getenv("STEPSIM_TEST_EFFORT");
  return effort == nullptr ? usual : usual * std::max(1, std::stoi(effort));
}

}  // namespace stepsim::test
