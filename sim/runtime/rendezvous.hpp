#pragma once

#include <span>
#include <vector>

#include "sim/runtime/rank_run.hpp"
#include "sim/runtime/starter.hpp"

namespace stepsim {

/// The rendezvous of ranks at exchanges, and the phases that follow. The functions append the ops that now end.
class Meetings {
 public:
  Meetings(const Tasks& tasks, const Folding& folding, std::span<const Job> jobs, std::vector<RankRun>& ranks,
           Starter& starter);

  void begin_step(int job);
  void arrive(OpRef op, std::vector<OpRef>& ended);
  void end_phase(int exchange, int occurrence, std::vector<OpRef>& ended);

  [[nodiscard]] int job_of(int exchange) const { return folding_.groups[tasks_.exchanges[exchange].group].job; }

 private:
  struct Meeting {
    Time start;
    int arrived = 0;
    int next_phase = 0;
    bool ended = false;
  };

  Meeting& meeting(int exchange, int occurrence) { return meetings_[first_meeting_[exchange] + occurrence]; }

  const Tasks& tasks_;
  const Folding& folding_;
  std::vector<RankRun>& ranks_;
  Starter& starter_;
  std::vector<int> first_meeting_;
  std::vector<std::pair<int, int>> meetings_of_job_;
  std::vector<Meeting> meetings_;
};

}  // namespace stepsim
