#include "sim/runtime/background.hpp"

#include <algorithm>

namespace stepsim {

Background::Background(int job, int rank_class, RankRun& rank, Starter& starter)
    : job_(job),
      rank_class_(rank_class),
      rank_(rank),
      starter_(starter),
      loader_(rank.program().loader.value_or(Loader{.workers = 0})),
      workers_(loader_.workers) {
  for (int worker = 0; worker < loader_.workers; ++worker) begin_batch(worker);
}

Background::Running Background::start(const Task& task, Term term, Errand errand, int item) {
  return {starter_.start(task, job_, errand, rank_class_, item, starts_++), term, starter_.now(), starter_.now()};
}

Time Background::finish(Running& running, int worker) {
  note_span(running, worker);
  running.activity = none;
  return starter_.now() - running.began;
}

void Background::note_span(Running& running, int worker) {
  if (running.activity == none) return;
  rank_.timeline().background.push_back(
      {running.term, worker, std::exchange(running.noted, starter_.now()), starter_.now()});
}

void Background::begin_batch(int worker) {
  Worker& state = workers_[worker];
  if (state.stage.activity != none || count_of(state.finished) >= loader_.prefetch) return;
  if (loader_.read == none) return begin_preprocessing(worker);
  state.stage = start(rank_.tasks().transfers[loader_.read], Term::load, Errand::worker, worker);
}

void Background::begin_preprocessing(int worker) {
  workers_[worker].stage = start(rank_.tasks().kernels[loader_.preprocess], Term::host, Errand::worker, worker);
}

OpId Background::end_worker_stage(int worker) {
  Worker& state = workers_[worker];
  const Time took = finish(state.stage, worker);
  if (state.stage.term == Term::load) {
    state.load = took;
    begin_preprocessing(worker);
    return none;
  }
  state.finished.push_back({state.load, took});
  begin_batch(worker);
  return waiting_for_batch_ == none ? none : take_batch(std::exchange(waiting_for_batch_, none));
}

OpId Background::take_batch(OpId op) {
  std::deque<Batch>& finished = workers_[next_worker_].finished;
  if (finished.empty()) {
    waiting_for_batch_ = op;
    return none;
  }
  rank_.timeline().batch_load = finished.front().load;
  rank_.timeline().batch_host = finished.front().host;
  finished.pop_front();
  begin_batch(next_worker_);
  next_worker_ = (next_worker_ + 1) % loader_.workers;
  return op;
}

void Background::start_write(int transfer) {
  write_ = start(rank_.tasks().transfers[transfer], Term::save, Errand::write, 0);
}

OpId Background::await_write(OpId op) {
  if (write_.activity == none) return op;
  waiting_for_write_ = op;
  return none;
}

OpId Background::end_write() {
  longest_write_ = std::max(longest_write_, finish(write_, none));
  return std::exchange(waiting_for_write_, none);
}

void Background::close_spans() {
  for (int worker = 0; worker < loader_.workers; ++worker) note_span(workers_[worker].stage, worker);
  note_span(write_, none);
}

void Background::describe(const Running& running, Digest& state) const {
  state.add(running.activity != none);
  if (running.activity == none) return;
  const Engine::Remainder left = starter_.engine().remainder(running.activity);
  state.add(running.term, starter_.now() - running.began, left.delay, left.work);
}

void Background::describe_state(Digest& state) const {
  for (int turn = 0; turn < loader_.workers; ++turn) {
    const Worker& worker = workers_[(next_worker_ + turn) % loader_.workers];
    describe(worker.stage, state);
    state.add(worker.load, worker.finished.size());
    for (const Batch& batch : worker.finished) state.add(batch.load, batch.host);
  }
  describe(write_, state);
}

}  // namespace stepsim
