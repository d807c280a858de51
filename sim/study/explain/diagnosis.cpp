#include "sim/study/explain/diagnosis.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string_view>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

/// Of a step. Anything less is not worth a remark.
constexpr double notable_share = 0.05;

std::string percent(double fraction) {
  return fmt::format("{:.0f}%", 100 * fraction);
}

std::string activity_of(const PathPiece& piece) {
  if (piece.name == "preprocess batch") return "preprocessing the input";
  if (piece.name == "read batch") return "reading the input";
  if (piece.resource == "the data loader") return "waiting for the next batch";
  switch (piece.term) {
    case Term::compute:
      return piece.limit == Limit::capacity ? "kernels whose data does not fit in the device" : "kernels";
    case Term::host:
      return piece.resource == "the launching thread" ? "launching kernels, and overhead on the host"
                                                      : "work on the host";
    case Term::load:
      return "reading";
    case Term::transfer:
      return "copying";
    case Term::save:
      return piece.name.ends_with("checkpoint") ? "checkpoints" : "saving";
    default:
      return fmt::format("communication ({})", piece.name);
  }
}

std::string limit_in_words(const PathPiece& piece) {
  switch (piece.limit) {
    case Limit::compute:
      return "bound by " + piece.resource;
    case Limit::capacity:
      return "and comes from " + piece.resource;
    default:
      return fmt::format("bound by the {} of {}", name_of(piece.limit), piece.resource);
  }
}

Bottleneck out_of_memory(const Patient& patient) {
  const FullestDevice& fullest = patient.job.memory;
  Bottleneck found{Limit::capacity, false, Term::compute, "the device's memory", 1};
  if (!fullest.fits()) {
    found.text =
        fmt::format("Out of memory: rank {} needs {} and has {}. It holds {}.", fullest.rank,
                    pretty(fullest.use.total()), pretty(fullest.capacity), list_in_words(kinds_in_words(fullest.use)));
    return found;
  }
  constexpr std::string_view opening = "out of memory: ";
  for (const std::string& warning : patient.result.warnings) {
    const std::size_t start = warning.find(opening);
    if (start == std::string::npos) continue;
    const std::string cause = warning.substr(start + opening.size());
    found.text = fmt::format("Out of memory: {}.", cause.substr(0, cause.find(". ")));
    found.is_shared = cause.starts_with("host");
  }
  if (found.is_shared) found.resource = "the host's memory";
  return found;
}

std::string cause_of_idling(const Patient& patient, Term term) {
  const auto piece = std::ranges::find(patient.job.critical_path, term, &PathPiece::term);
  const bool on_path = piece != patient.job.critical_path.end();
  const std::string_view name = on_path ? piece->name : std::string_view();
  switch (term) {
    case Term::load:
      if (patient.spec.trace) return "between batches: it is starved by its data loader";
      return patient.spec.training ? "between batches, while the loader reads the next one"
                                   : "waiting for reads from storage";
    case Term::host:
      if (name == "preprocess batch") return "between batches, while the loader preprocesses the next one";
      return on_path && piece->limit != Limit::latency ? "waiting for work on the host"
                                                       : "between kernels, which the host launches too slowly";
    case Term::transfer:
      return "waiting for copies between host and device";
    case Term::communication:
      return "waiting for communication that no kernel hides";
    case Term::save:
      return patient.spec.training ? "waiting for checkpoints" : "waiting for writes to storage";
    default:
      return patient.job.stages.empty() ? "waiting for slower ranks"
                                        : "in the pipeline's bubbles, waiting for other stages";
  }
}

}  // namespace

std::vector<PathPart> parts_of(const std::vector<PathPiece>& path) {
  std::vector<PathPart> parts;
  std::map<std::tuple<Term, Limit, std::string_view>, int> numbers;
  for (const PathPiece& piece : path) {
    const auto [entry, is_new] = numbers.try_emplace({piece.term, piece.limit, piece.resource}, count_of(parts));
    PathPart& part = is_new ? parts.emplace_back(PathPart{piece}) : parts[entry->second];
    part.time += piece.time;
    part.shared += piece.is_shared ? piece.time : Seconds(0);
    part.pieces += is_new || piece.name != part.longest.name ? 1 : 0;
  }
  std::ranges::stable_sort(parts, std::greater<>(), &PathPart::time);
  return parts;
}

Bottleneck find_bottleneck(const Patient& patient) {
  if (!patient.job.fits) return out_of_memory(patient);
  if (patient.job.critical_path.empty()) return {.text = "Nothing takes any time."};
  const std::vector<PathPart> parts = parts_of(patient.job.critical_path);
  // A thread that loads batches and launches kernels by turns is all on the path, but kernels run beside its launches.
  const auto loader = std::ranges::find(parts, Term::load, [](const PathPart& part) { return part.longest.term; });
  const EnumArray<Term, Seconds>& exposed = patient.job.charges.exposed;
  const bool is_starved = parts.front().longest.resource == "the launching thread" && loader != parts.end() &&
                          exposed[Term::load] > std::max(exposed[Term::host], patient.job.step_time * notable_share);
  const PathPart& most = is_starved ? *loader : parts.front();
  const PathPiece& piece = most.longest;
  Bottleneck found{piece.limit, most.is_shared(), piece.term, piece.resource, most.time / patient.job.step_time};
  found.text = fmt::format("{} of the critical path is {}, {}.", percent(found.share), activity_of(piece),
                           limit_in_words(piece));
  return found;
}

std::string about_idle_gpus(const Patient& patient) {
  const JobResult& job = patient.job;
  if (job.ranks == 0 || job.step_time == Seconds(0) || !patient.spends_time_on(Term::compute)) return {};
  const auto share = [&](Term term) { return job.charges.exposed[term] / job.step_time; };
  const double idle = std::max(0.0, 1 - share(Term::compute));
  std::array terms = every<Term>();
  std::ranges::stable_sort(terms, std::greater<>(), share);
  std::vector<std::string> causes;
  for (const Term term : terms) {
    if (term != Term::compute && share(term) >= (causes.empty() ? notable_share / 2 : notable_share))
      causes.push_back(fmt::format("{} {}", percent(share(term)), cause_of_idling(patient, term)));
  }
  const std::string amount = fmt::format("A GPU is idle for {} of the step", percent(idle));
  return causes.empty() ? amount + "." : fmt::format("{}: {}.", amount, fmt::join(causes, "; "));
}

std::string about_checkpoints(const Patient& patient) {
  const std::optional<TrainingSpec>& training = patient.spec.training;
  if (!training || !training->checkpoint) return {};
  const JobResult& job = patient.job;
  const int every = training->checkpoint->every;
  const Seconds saving = job.charges.exposed[Term::save];
  std::vector<std::string> sentences;
  if (saving > job.step_time * (notable_share / 5)) {
    const auto writes = [](const PathPiece& piece) { return piece.name == "write checkpoint"; };
    const bool is_behind =
        training->checkpoint->mode == CheckpointMode::async && std::ranges::any_of(job.critical_path, writes);
    sentences.push_back(fmt::format("Every {}, a checkpoint stalls the job for {}{}.", counted(every, "step"),
                                    pretty(saving * every),
                                    is_behind ? ", since the last one is still being written" : ""));
  }
  if (const std::optional<WholeRun>& run = job.whole_run; run && run->best_interval) {
    sentences.push_back(
        fmt::format("With the work that failures undo, {:.1f}% of the time is useful; with a checkpoint every {} it "
                    "would be {:.1f}%.",
                    100 * run->goodput, counted(*run->best_interval, "step"), 100 * run->best_goodput));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string about_busiest_link(const Patient& patient) {
  const std::optional<BusiestLink>& link = patient.result.busiest_link;
  Seconds moving;
  for (const PathPiece& piece : patient.job.critical_path) {
    if (piece.limit == Limit::bandwidth && piece.term != Term::compute) moving += piece.time;
  }
  if (!link || moving < patient.job.step_time * notable_share || link->utilisation < notable_share) return {};
  std::vector<std::string> users;
  for (const auto& [name, share] : link->shared_by) {
    if (share >= notable_share || users.empty()) users.push_back(name);
  }
  return fmt::format("{} to {} ({}) is {} used, by {}.", link->from, link->to, link->level, percent(link->utilisation),
                     list_in_words(users));
}

}  // namespace stepsim
