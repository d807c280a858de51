#include "sim/output/perfetto.hpp"

#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepsim {

void write_perfetto(const Table& timeline, std::ostream& out) {
  const auto quoted_labels = [&](std::string_view column) {
    std::vector<std::string> labels = timeline.column(column).labels;
    for (std::string& label : labels)
      label = nlohmann::json(label).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return labels;
  };
  const std::vector<std::string> streams = quoted_labels("stream");
  const std::vector<std::string> names = quoted_labels("name");
  const std::vector<std::string> terms = quoted_labels("term");
  std::set<int> ranks;
  std::set<std::pair<int, int>> tracks;
  out << "{\"traceEvents\":[";
  for (std::size_t row = 0; row < timeline.rows() && out; ++row) {
    const auto integer = [&](std::string_view column) { return timeline.column(column).integers.at(row); };
    const auto microseconds = [&](std::string_view column) { return timeline.column(column).reals.at(row) * 1e6; };
    // Process and thread 0 are special to Perfetto.
    const int process = integer("rank") + 1;
    const int thread = integer("stream") + 1;
    out << (row == 0 ? "\n" : ",\n");
    if (ranks.insert(process).second) {
      out << fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"rank {}"}}}},)", process,
                         process - 1);
    }
    if (tracks.emplace(process, thread).second) {
      out << fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}},)", process,
                         thread, streams.at(thread - 1));
    }
    out << fmt::format(
        R"({{"ph":"X","name":{},"cat":{},"pid":{},"tid":{},"ts":{:.6f},"dur":{:.6f},"args":{{"step":{}}}}})",
        names.at(integer("name")), terms.at(integer("term")), process, thread, microseconds("start_s"),
        microseconds("end_s") - microseconds("start_s"), integer("step"));
  }
  out << "\n]}\n";
}

}  // namespace stepsim
