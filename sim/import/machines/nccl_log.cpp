#include "sim/import/machines/nccl_log.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "sim/core/names.hpp"
#include "sim/core/units.hpp"
#include "sim/files/words.hpp"

// The layouts are those of nccl-tests' src/common.cu and src/util.cu since 2017, and of rccl-tests.

namespace stepsim {
namespace {

using Figures = std::span<const std::string_view>;
using Row = NcclRun::Row;

constexpr int most_runs = 10'000;
constexpr int most_warnings = 20;

constexpr auto type_sizes = std::to_array<std::pair<std::string_view, int>>({{"int8", 1},
                                                                             {"uint8", 1},
                                                                             {"char", 1},
                                                                             {"f8e4m3", 1},
                                                                             {"f8e5m2", 1},
                                                                             {"fp8_e4m3", 1},
                                                                             {"fp8_e5m2", 1},
                                                                             {"half", 2},
                                                                             {"bfloat16", 2},
                                                                             {"int", 4},
                                                                             {"int32", 4},
                                                                             {"uint32", 4},
                                                                             {"float", 4},
                                                                             {"int64", 8},
                                                                             {"uint64", 8},
                                                                             {"double", 8}});
constexpr auto reductions = spellings("sum", "prod", "max", "min", "avg", "mulsum");

/// A row is printed in pieces, and a line of NCCL's log may begin right after any of them: `sumhost:12:34 [0] NCCL`.
bool is_or_begins(std::string_view word, std::string_view wanted) {
  return word == wanted || (word.starts_with(wanted) && contains(word, ":"));
}

int size_of_type(std::string_view word) {
  int size = 0;
  for (const auto& [name, bytes] : type_sizes) size = is_or_begins(word, name) ? bytes : size;
  return size;
}

/// The word after `label`, or nothing.
std::string_view after(const Words& words, std::string_view label) {
  const auto found = std::ranges::find(words, label);
  return words.end() - found > 1 ? found[1] : std::string_view();
}

/// Before 2021, the `algbw` of an all-gather or a reduce-scatter left out a rank's own share, which is at most half.
bool is_consistent(const Row& row) {
  constexpr double rounding = 0.011;  // Of a rate, to two decimals.
  constexpr double tolerance = 0.07;  // A long time is printed with two digits.
  const double rate = row.bytes / row.time_us / 1e3;
  const double least = (1 - tolerance) * (row.counted_bytes < row.bytes ? rate / 2 : rate) - rounding;
  const double most = (1 + tolerance) * rate + rounding;
  return row.time_us > 0 && row.algorithm_rate >= least && row.algorithm_rate <= most && row.bus_rate >= 0 &&
         row.bus_rate <= 2 * (row.algorithm_rate + rounding);
}

class LogReader {
 public:
  LogReader(const ImportFile& file, Warnings& warnings) : file_(file), warnings_(warnings) {}

  std::vector<NcclRun> read() {
    for (std::string_view text = file_.text(); !text.empty();) {
      ++line_;
      const std::string line = without_decoration(take_line(text));
      is_cut_ = text.empty() && !file_.text().ends_with('\n');
      const Words words = words_of(line);
      if (contains(line, "NCCL INFO")) fabric_.read(line);
      if (!read_row(words) && !finish_row(words)) read_other(line, words);
    }
    end_run(false);
    if (unsaid_ > 0) warnings_.add(file_.position(), fmt::format("there are {} more such faults", unsaid_));
    return std::move(runs_);
  }

 private:
  void warn(int line, std::string_view message) {
    if (count_of(warnings_.all()) < most_warnings) {
      warnings_.add(file_.position(line, 1), message);
    } else {
      ++unsaid_;
    }
  }

  void drop_open_row() {
    if (open_row_) warn(open_row_->line, "this row is cut short or damaged, so it is left out");
    open_row_.reset();
  }

  void end_run(bool has_footer) {
    drop_open_row();
    if (run_.rows.empty()) return;
    if (!has_footer)
      warn(run_.rows.back().line, "the table ends here with no 'Avg bus bandwidth', so it may be cut short");
    if (count_of(runs_) == most_runs)
      throw InputError(file_.position(line_, 1), fmt::format("this is over the limit of {} runs", most_runs));
    run_.fabric = fabric_.in_use();
    runs_.push_back(std::exchange(run_, {}));
  }

  /// Whatever precedes `size count type` is a log's prefix.
  bool read_row(const Words& words) {
    const auto type = std::ranges::find_if(words, size_of_type);
    if (type == words.end() || type - words.begin() < 2) return false;
    const std::optional<double> bytes = large_integer(type[-2]);
    const std::optional<double> count = large_integer(type[-1]);
    if (!bytes && !count) return false;
    drop_open_row();
    open_row_ = {.line = line_, .bytes = bytes.value_or(0), .counted_bytes = count.value_or(0) * size_of_type(*type)};
    if (!bytes || !count) {
      drop_open_row();
      return true;
    }
    Figures rest(type + 1, words.end());
    if (!rest.empty() && !begins_with_digit(rest.front()) && !rest.front().starts_with('-')) {
      open_row_->names_redop = true;
      open_row_->reduces = std::ranges::any_of(reductions, [&](auto name) { return is_or_begins(rest.front(), name); });
      rest = rest.subspan(1);
    }
    // With a root first, the fourth figure is `busbw`, which has decimals. Without, it is the error.
    if (rest.size() > 3 && (rest[0] == "-1" || (large_integer(rest[0]) && contains(rest[3], ".")))) {
      open_row_->has_root = rest[0] != "-1";
      rest = rest.subspan(1);
    }
    take_figures(rest);
    return true;
  }

  /// The rest of a row that a line of NCCL's log broke in two.
  bool finish_row(const Words& words) {
    if (!open_row_) return false;
    const auto first = std::ranges::find_if(words, [](auto word) { return parse_number(word).has_value(); });
    return take_figures({first, words.end()});
  }

  bool take_figures(Figures figures) {
    if (!open_row_ || figures.size() < (is_cut_ ? 4 : 3)) return false;
    const std::array numbers{parse_number(figures[0]), parse_number(figures[1]), parse_number(figures[2])};
    if (!numbers[0] || !numbers[1] || !numbers[2]) return false;
    Row row = *std::exchange(open_row_, std::nullopt);
    row.time_us = numbers[0].value_or(0) * microseconds_;
    row.algorithm_rate = numbers[1].value_or(0);
    row.bus_rate = numbers[2].value_or(0);
    row.checked = figures.size() > 3 && figures[3] != "N/A";
    row.checked_in_place = row.checked && !is_among("N/A", figures);
    if (row.bytes == 0) return true;
    if (is_consistent(row)) {
      run_.rows.push_back(row);
    } else {
      warn(row.line, "this row's size, time and bandwidths do not agree, so it is left out");
    }
    return true;
  }

  void read_other(std::string_view line, const Words& words) {
    if (contains(line, "NCCL INFO")) {
      const std::optional<int> ranks = small_integer(after(words, has_word(words, "nranks") ? "nranks" : "nRanks"));
      if (ranks && run_.rows.empty()) run_.logged_ranks = *ranks;
      if (const std::optional<int> nodes = small_integer(after(words, "nNodes")); nodes && run_.rows.empty())
        run_.logged_nodes = *nodes;
    } else if (contains(line, "Avg bus bandwidth")) {
      end_run(true);
      run_ = {};
    } else if (contains(line, "Out of bounds values") && has_word(words, "FAILED")) {
      warn(line_, "this run computed wrong results, so its times may mean little");
    } else if (has_word(words, "algbw") && has_word(words, "busbw")) {
      read_header(words);
    } else if (has_word(words, "Rank") && has_word(words, "on") && has_word(words, "device")) {
      read_rank(line, words);
    } else if (has_word(words, "nThread")) {
      end_run(false);
      run_.ranks.clear();
    } else if (contains(line, "_perf") && !contains(line, "concluded")) {
      read_program(line);
    }
  }

  void read_header(const Words& words) {
    end_run(false);
    if (has_word(words, "cputime")) {
      throw InputError(file_.position(line_, 1),
                       "this table has the time on the CPU and not that of the collective; run it without -C");
    }
    run_.has_redop_column = has_word(words, "redop") || has_word(words, "op");
    microseconds_ = has_word(words, "bytes") && has_word(words, "N") ? 1e3 : 1;  // The first layout has milliseconds.
  }

  void read_rank(std::string_view line, const Words& words) {
    const std::optional<int> number = small_integer(after(words, "Rank"));
    if (!number) return;
    end_run(false);
    const std::size_t product = line.find(']', line.find("device"));
    run_.ranks.push_back({*number, small_integer(after(words, "Group")).value_or(0), std::string(after(words, "on")),
                          std::string(product == std::string_view::npos ? "" : trimmed(line.substr(product + 1))),
                          small_integer(after(words, "device")).value_or(0)});
  }

  /// From the program's first line, or from the command that started it.
  void read_program(std::string_view line) {
    const std::string_view before = line.substr(0, line.rfind("_perf"));
    const std::string_view program = before.substr(before.find_last_not_of("abcdefghijklmnopqrstuvwxyz_") + 1);
    if (!run_.rows.empty() && !contains(line, "starting")) return;  // As in the backtrace of a crash.
    end_run(false);
    run_.program = program;
  }

  const ImportFile& file_;
  Warnings& warnings_;
  std::vector<NcclRun> runs_;
  NcclRun run_;
  FabricReader fabric_;
  std::optional<Row> open_row_;  ///< One whose figures are yet to come.
  double microseconds_ = 1;      ///< In the table's unit of time.
  int line_ = 0;
  bool is_cut_ = false;  ///< The line is the last, and has no end.
  int unsaid_ = 0;
};

}  // namespace

std::vector<NcclRun> read_nccl_log(const ImportFile& file, Warnings& warnings) {
  return LogReader(file, warnings).read();
}

}  // namespace stepsim
