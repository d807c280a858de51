#pragma once

#include <string>
#include <vector>

#include "sim/cli/command.hpp"
#include "sim/cli/text_table.hpp"
#include "sim/study/study.hpp"

// What the commands that make a Study have in common.

namespace stepsim {

/// Where a study goes.
struct StudyOutput {
  std::string path;
  bool json = false;

  void declare(Arguments& arguments, const std::string& kind);
  /// The file to write, by default named after the first input. Throws if it cannot be written, or is an input.
  [[nodiscard]] std::string file_for(const std::string& kind, const std::vector<std::string>& inputs) const;
  /// Stores the study, and then prints the warnings and either its JSON or `text`.
  void deliver(const Study& study, const std::string& file, const std::string& text,
               const std::vector<std::string>& warnings) const;
};

/// The first few of all the runs, each once. The table has them all, each with its run.
std::vector<std::string> warnings_in(const Study& study);

/// What the study did to keep the first few runs alike, as labelled lines.
std::string notes_in(const Study& study);

/// The line for a study whose speeds do not compare.
std::string no_fastest();

/// In bold, and wrapped to the line's width.
std::string title(std::string_view text, const Style& style);

/// A label, and beside it settings as arguments that can be pasted.
std::string labelled_settings(std::string_view label, const std::vector<std::string>& settings, int indent = 12);

/// "1.25x".
std::string as_factor(double speedup);

/// Step time, speed-up, throughput and memory, and energy, cost and the whole run where they are known.
std::vector<TextColumn> headline_columns(const Study& study);

/// The step time and those of its terms that any run has; as differences, if there is a run to take them `from`.
std::vector<TextColumn> term_columns(const Study& study, const Figures* from = nullptr);

/// For TextTable::notes.
std::vector<std::string> reasons_of(const Study& study);

}  // namespace stepsim
