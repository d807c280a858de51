#include "sim/charts/timeline_view.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include <nlohmann/json.hpp>

#include "sim/core/units.hpp"

namespace stepsim::charts {
namespace {

constexpr int most_ranks = 16;

Span::Track track_of(std::string_view stream) {
  if (stream == "checkpoint writer" || (stream.starts_with("worker ") && parse_number(stream.substr(7))))
    return Span::background;
  if (stream == "launching thread") return Span::thread;
  return stream == "main" ? Span::main : Span::side;
}

template <class Enum>
Enum spelled(std::string_view text) {
  const auto names = names_of(Enum());
  return static_cast<Enum>(static_cast<std::size_t>(std::ranges::find(names, text) - names.begin()) % names.size());
}

/// Of each label, so that no row's text need be read.
template <class Meaning>
std::vector<Meaning> meanings_of(const Column& column, Meaning (*read)(std::string_view)) {
  std::vector<Meaning> meanings(column.labels.size());
  std::ranges::transform(column.labels, meanings.begin(), read);
  return meanings;
}

/// All, or else one for each stage of a pipeline, or else some from all over. One is the rank that computes longest.
std::set<int> ranks_to_show(const std::vector<Span>& spans, const Table& classes) {
  std::map<int, double> computing;
  for (const Span& span : spans) computing[span.rank] += span.term == Term::compute ? span.end - span.start : 0;
  std::map<int, int> first_of_stage;
  for (std::size_t row = 0; row < classes.rows(); ++row) {
    const int rank = classes.column("rank").integers.at(row);
    if (computing.contains(rank)) first_of_stage.try_emplace(classes.column("stage").integers.at(row), rank);
  }
  const bool goes_by_stage = count_of(computing) > most_ranks / 2 && first_of_stage.size() > 1;
  std::vector<int> stored;
  for (const auto& [rank, time] : computing) {
    if (!goes_by_stage || std::ranges::count(first_of_stage, rank, &std::pair<const int, int>::second) > 0)
      stored.push_back(rank);
  }
  std::vector<int> ranks(std::min(most_ranks, count_of(stored)));
  for (int place = 0; place < count_of(ranks); ++place)
    ranks[place] = stored[place * (count_of(stored) - 1) / std::max(1, count_of(ranks) - 1)];
  const int slowest = std::ranges::max_element(computing, {}, &std::pair<const int, double>::second)->first;
  *std::ranges::min_element(ranks, {}, [&](int rank) { return std::abs(rank - slowest); }) = slowest;
  return {ranks.begin(), ranks.end()};
}

bool host_matters(const Json& summary) {
  const Json& exposed = summary.at("breakdown_s");
  return exposed.at("load").get<double>() + exposed.at("host").get<double>() >=
         0.05 * summary.at("step_time_s").get<double>();
}

/// Each stream has a lane, unless that makes too many. Then each rank has one for its device, and one for its host.
void deal_lanes(TimelineView& view, int ranks, const Json& summary) {
  constexpr int most_lanes = 24;
  using Lane = std::tuple<int, int, std::string_view>;
  std::map<Lane, int> lanes;
  const auto is_on_host = [](const Span& span) { return span.track < Span::main; };
  const auto lane_of = [&](const Span& span) {
    if (!view.merges_streams) return Lane(span.rank, span.track, span.stream);
    return is_on_host(span) ? Lane(span.rank, 0, "host") : Lane(span.rank, 1, "device");
  };
  view.merges_streams = ranks > 3;
  for (const Span& span : view.spans) lanes.try_emplace(lane_of(span));
  view.merges_streams = view.merges_streams || count_of(lanes) > most_lanes;
  if (view.merges_streams && !host_matters(summary) && !std::ranges::all_of(view.spans, is_on_host))
    std::erase_if(view.spans, is_on_host);
  lanes.clear();
  std::set<std::string_view> streams;
  for (const Span& span : view.spans) streams.insert(std::get<2>(lanes.try_emplace(lane_of(span)).first->first));
  for (auto& [lane, number] : lanes) {
    const auto& [rank, track, stream] = lane;
    number = count_of(view.lanes);
    view.lanes.push_back(ranks == 1 ? std::string(stream) : fmt::format("rank {}", rank));
    if (ranks > 1 && streams.size() > 1) view.lanes.back() += fmt::format(" · {}", stream);
  }
  for (Span& span : view.spans) span.lane = lanes.at(lane_of(span));
}

}  // namespace

std::vector<Span> spans_in(const Figures& figures) {
  const Table* table = figures.table("timeline");
  if (table == nullptr || figures.table("classes") == nullptr) return {};
  const auto column = [&](std::string_view name) { return find_named(table->columns(), name); };
  const auto& [step, rank, stream, name, term, start, end] =
      std::tie(table->column("step"), table->column("rank"), table->column("stream"), table->column("name"),
               table->column("term"), table->column("start_s"), table->column("end_s"));
  const Column* pass = column("pass");  // An older file has neither.
  const Column* micro_batch = column("micro_batch");
  const std::vector<Span::Track> tracks = meanings_of(stream, track_of);
  const std::vector<Term> terms = meanings_of(term, spelled<Term>);
  const std::vector<StagePass> passes = meanings_of(pass != nullptr ? *pass : Column(), spelled<StagePass>);
  std::vector<Span> spans;
  spans.reserve(table->rows());
  for (std::size_t row = 0; row < table->rows(); ++row) {
    spans.push_back({step.integers.at(row), rank.integers.at(row), stream.text(row), name.text(row),
                     tracks.at(stream.integers.at(row)), terms.at(term.integers.at(row)),
                     pass != nullptr ? passes.at(pass->integers.at(row)) : StagePass::other,
                     micro_batch != nullptr ? micro_batch->integers.at(row) : 0, start.reals.at(row),
                     end.reals.at(row)});
  }
  return spans;
}

std::vector<int> first_steps_of(const std::vector<Span>& spans) {
  constexpr int few_spans = 400;
  std::map<int, int> counts;
  for (const Span& span : spans) ++counts[span.step];
  std::vector<int> steps;
  int total = 0;
  for (const auto& [step, count] : counts) {
    total += count;
    if (!steps.empty() && (step != steps.back() + 1 || total > few_spans)) break;
    steps.push_back(step);
  }
  return steps;
}

TimelineView view_of(const Figures& figures, std::vector<Span> spans, const std::vector<int>& steps) {
  const auto is_own = [&](const Span& span) { return span.track != Span::background && is_among(span.step, steps); };
  const bool has_own = std::ranges::any_of(spans, is_own);
  TimelineView view{.begin = unlimited};
  for (const Span& span : spans) {
    if (has_own && !is_own(span)) continue;
    view.begin = std::min(view.begin, span.start);
    view.end = std::max(view.end, span.end);
  }
  double length = 0;  // A step may begin with a wait.
  for (const int step : steps)
    length += step < count_of(figures.source.step_times) ? figures.source.step_times[step] : 0;
  view.begin = std::min(view.begin, view.end - length);
  std::erase_if(spans, [&](const Span& span) { return span.end <= view.begin || span.start >= view.end; });

  const std::set<int> ranks = ranks_to_show(spans, *figures.table("classes"));
  std::erase_if(spans, [&](const Span& span) { return !ranks.contains(span.rank); });
  view.spans = std::move(spans);
  const int all = figures.summary.at("ranks");
  if (count_of(ranks) < figures.summary.at("simulated").at("classes").get<int>()) {
    view.notes.push_back(
        fmt::format("It shows {} of {} ranks, with the one that computes longest.", ranks.size(), with_commas(all)));
  } else if (count_of(ranks) < all) {
    view.notes.push_back(
        fmt::format("Ranks that behave alike are shown once: {} for all {}.", ranks.size(), with_commas(all)));
  }
  deal_lanes(view, count_of(ranks), figures.summary);
  if (view.merges_streams) view.notes.emplace_back("A device's streams share its lane, with kernels on top.");
  return view;
}

void thin_out(TimelineView& view, int most_spans) {
  if (count_of(view.spans) <= most_spans) return;
  const int half = most_spans / 2;
  std::vector<double> starts;
  starts.reserve(view.spans.size());
  for (const Span& span : view.spans) starts.push_back(span.start);
  std::ranges::sort(starts);
  const double low = starts[(count_of(starts) - half) / 2];
  const double high = starts[(count_of(starts) - half) / 2 + half];
  double cell = (view.end - view.begin) / half;
  const auto edge = [&](double time) { return view.begin + std::round((time - view.begin) / cell) * cell; };
  const auto is_whole = [&](const Span& span) { return span.start >= low && span.start < high; };
  const auto is_kept = [&](const Span& span) { return is_whole(span) || edge(span.end) > edge(span.start); };
  while (std::ranges::count_if(view.spans, is_kept) > most_spans && cell < view.end - view.begin) cell *= 1.3;
  std::erase_if(view.spans, std::not_fn(is_kept));
  for (Span& span : view.spans) {
    if (is_whole(span) || span.end - span.start >= cell) continue;
    span.start = edge(span.start);
    span.end = edge(span.end);
  }
  view.notes.push_back(fmt::format("Spans under {} are sampled; all of them are there from {} to {}.", duration(cell),
                                   duration(low - view.begin), duration(high - view.begin)));
}

}  // namespace stepsim::charts
