#pragma once

#include <algorithm>

#include "sim/result/result.hpp"
#include "sim/scenario/remedy.hpp"

namespace stepsim {

/// The job that is being explained, and how it ran.
struct ExplainedJob : PlacedJob {
  const Result& result;
  const JobResult& job;

  [[nodiscard]] bool spends_time_on(Term term) const {
    return job.attribution.busy[term] + job.attribution.exposed[term] > Seconds(0);
  }
  [[nodiscard]] bool on_path(Term term, Limit limit) const {
    return std::ranges::any_of(job.critical_path,
                               [&](const PathPiece& piece) { return piece.term == term && piece.limit == limit; });
  }

  // Training reads nothing but its input, and gives the host's cores no other work.
  [[nodiscard]] bool reads_input(const PathPiece& piece) const {
    return spec.training && piece.term == Term::load && piece.limit != Limit::compute;
  }
  [[nodiscard]] bool preprocesses_input(const PathPiece& piece) const {
    return spec.training && piece.term == Term::host && piece.limit == Limit::compute;
  }
};

/// Changes to the job's own settings that might make it faster.
Remedies job_remedies(const ExplainedJob& explained);

/// Each makes one thing twice as fast.
Remedies hardware_remedies(const ExplainedJob& explained);

}  // namespace stepsim
