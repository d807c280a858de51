#pragma once

#include <filesystem>
#include <string>

#include "sim/files/inputs.hpp"
#include "sim/result/result.hpp"
#include "sim/study/study.hpp"

namespace stepsim {

/// docs/results.md describes the format.
inline constexpr int result_format_version = 1;

/// The bytes of its file. docs/studies.md describes a study's.
std::string to_hdf5(const Result& result);
std::string to_hdf5(const Study& study);

/// These leave either the whole new file or the older one.
void write_result(const Result& result, const std::filesystem::path& path, const InputFiles& inputs);
void write_study(const Study& study, const std::filesystem::path& path, const InputFiles& inputs);

/// By its ending or by its first bytes.
bool is_result_file(const std::filesystem::path& path);

/// Of a file that holds one run.
Summary read_summary(const std::filesystem::path& path);

/// The resolved scenario that a result or a study was made from.
std::string read_scenario_text(const std::filesystem::path& path);

/// One of the file's tables, or `breakdown`, which has a row for each step and rank. An empty `job` means the top one.
Table read_table(const std::filesystem::path& path, const std::string& name, const std::string& job = {});

}  // namespace stepsim
