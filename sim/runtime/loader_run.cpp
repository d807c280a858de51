#include "sim/runtime/loader_run.hpp"

#include <algorithm>

namespace stepsim {

LoaderRun::LoaderRun(int job, int rank_class, RankRun& rank, TaskRunner& runner)
    : job_(job),
      rank_class_(rank_class),
      rank_(rank),
      runner_(runner),
      loader_(rank.program().loader.value_or(Loader{.workers = 0})),
      workers_(loader_.workers) {
  if (workers_.empty()) return;
  if (loader_.read != none) stages_[read].task = rank.tasks().transfers[loader_.read];
  stages_[preprocess].task = static_cast<const Task&>(rank.tasks().kernels[loader_.preprocess]);
  // The workers start evenly spaced. The stages start just in time for the first batch, since a lead of theirs would
  // hide for many steps that they are too slow.
  begin_batch(0);
  const Seconds spacing = workers_.front().alone().seconds() / loader_.workers;
  for (int worker = 1; worker < loader_.workers; ++worker) begin_batch(worker, Time(spacing * worker));
  for (const int stage : {read, preprocess}) serve(stage, Time(spacing * (loader_.workers - 1)));
}

void LoaderRun::begin_batch(int worker, Time delay) {
  Worker& state = workers_[worker];
  if (state.awaited > 0 || count_of(state.finished) >= loader_.prefetch) return;
  for (const int stage : {read, preprocess}) {
    const Task& task = stages_[stage].task;
    const double factor = runner_.jitter(task.jitter, TaskKind::loader_stage, rank_class_, stage, batches_);
    const Seconds alone = task.activity.delay.seconds() + Seconds(task.activity.work / task.activity.ceiling);
    state.parts[stage] = {task.activity.work * factor, Time(alone * factor)};
    if (task.activity.work == 0) continue;
    stages_[stage].queue.push_back(worker);
    ++state.awaited;
  }
  ++state.awaited;
  ++busy_workers_;
  ++batches_;
  state.began = state.noted = runner_.now() + delay;
  state.read_ends = state.began + state.parts[read].alone + waits_[read];
  runner_.start({.activity = {.delay = delay + state.alone()}}, job_, TaskKind::worker, rank_class_, worker);
}

/// By Little's law, from the share of a batch's time that goes to the stage.
double LoaderRun::workers_in(int stage, const Worker& worker) const {
  const Seconds whole = (worker.alone() + waits_[read] + waits_[preprocess]).seconds();
  const Seconds own = (worker.parts[stage].alone + waits_[stage]).seconds();
  return whole > Seconds(0) ? std::max(1.0, busy_workers_ * (own / whole)) : 1;
}

/// A service stands for all the workers in its stage, and so competes as that many flows or threads. Where nothing else
/// limits it, it is as fast as they are, and at least keeps up with the whole loader.
void LoaderRun::serve(int stage, Time delay) {
  Stage& server = stages_[stage];
  if (server.service != none || server.queue.empty()) return;
  const Worker& worker = workers_[server.queue.front()];
  const double op_names = workers_in(stage, worker);
  server.demands.assign(server.task.activity.demands.begin(), server.task.activity.demands.end());
  for (Demand& demand : server.demands) demand.weight *= op_names;
  server.service_work = worker.parts[stage].work / op_names;
  const Seconds shortest = std::max(worker.alone(), Time::from_ticks(1)).seconds() / loader_.workers;
  const Activity activity{.delay = delay,
                          .work = server.service_work,
                          .ceiling = std::max(server.task.activity.ceiling, server.service_work / shortest.value),
                          .demands = server.demands,
                          .precedence = server.task.activity.precedence};
  server.service = runner_.start({activity, server.task.pattern, server.task.payload}, job_, TaskKind::loader_stage,
                                 rank_class_, stage);
}

void LoaderRun::serve_idle_stages() {
  for (const int stage : {read, preprocess}) serve(stage);
}

OpId LoaderRun::end_service(int stage) {
  Stage& server = stages_[stage];
  const int worker = server.queue.front();
  server.queue.pop_front();
  server.service = none;
  Worker& state = workers_[worker];
  state.parts[stage].late = std::max(Time(), runner_.now() - state.began - state.alone());
  return end_part(worker);
}

OpId LoaderRun::end_part(int worker) {
  if (--workers_[worker].awaited == 0) finish_batch(worker);
  serve_idle_stages();
  return waiting_ == none ? none : take_batch(std::exchange(waiting_, none));
}

/// The time beyond the worker's own is split between the stages as they were late.
void LoaderRun::finish_batch(int worker) {
  Worker& state = workers_[worker];
  const Time took = runner_.now() - state.began;
  const Time lost = took - state.alone();
  const Seconds late = (state.parts[read].late + state.parts[preprocess].late).seconds();
  waits_[read] =
      late > Seconds(0) ? std::min(lost, Time(lost.seconds() * (state.parts[read].late.seconds() / late))) : Time();
  waits_[preprocess] = lost - waits_[read];
  const Time load = state.parts[read].alone + waits_[read];
  state.finished.push_back({load, took - load});
  state.read_ends = state.began + load;
  note_spans(worker);
  --busy_workers_;
  begin_batch(worker);
}

OpId LoaderRun::take_batch(OpId op) {
  std::deque<Batch>& finished = workers_[next_worker_].finished;
  if (finished.empty()) {
    waiting_ = op;
    return none;
  }
  rank_.timeline().batch_load = finished.front().load;
  rank_.timeline().batch_host = finished.front().host;
  finished.pop_front();
  begin_batch(next_worker_);
  serve_idle_stages();
  next_worker_ = (next_worker_ + 1) % loader_.workers;
  return op;
}

/// A batch that is still in progress is taken to wait for its read as long as the one before it did.
void LoaderRun::note_spans(int worker) {
  Worker& state = workers_[worker];
  const Time now = runner_.now();
  if (now <= state.noted) return;
  const Time from = std::exchange(state.noted, now);
  const Time turn = stages_[preprocess].task.activity.work == 0 ? now : std::clamp(state.read_ends, from, now);
  if (turn > from) rank_.timeline().background.push_back({Term::load, worker, from, turn});
  if (now > turn) rank_.timeline().background.push_back({Term::host, worker, turn, now});
}

void LoaderRun::close_spans() {
  for (int worker = 0; worker < loader_.workers; ++worker) {
    if (workers_[worker].awaited > 0) note_spans(worker);
  }
}

void LoaderRun::describe_state(Digest& state) const {
  state.add(waits_[read], waits_[preprocess]);
  for (int turn = 0; turn < loader_.workers; ++turn) {
    const Worker& worker = workers_[(next_worker_ + turn) % loader_.workers];
    state.add(worker.awaited, worker.finished.size());
    for (const Batch& batch : worker.finished) state.add(batch.load, batch.host);
    if (worker.awaited == 0) continue;
    state.add(runner_.now() - worker.began, worker.read_ends - worker.began, worker.parts[read].late,
              worker.parts[preprocess].late);
  }
  for (const Stage& stage : stages_) {
    state.add(stage.queue.size());
    for (const int worker : stage.queue) state.add((worker + loader_.workers - next_worker_) % loader_.workers);
    if (stage.service == none) continue;
    const Engine::Remainder left = runner_.engine().remainder(stage.service);
    state.add(stage.service_work, left.delay, left.work);
  }
}

/// Of the workers and the two stages, whichever has come least far counts.
double LoaderRun::backlog() const {
  double finished = 0;
  double begun = 0;
  for (const Worker& worker : workers_) {
    finished += count_of(worker.finished);
    if (worker.awaited == 0) continue;
    const Time spent = std::max(Time(), runner_.now() - worker.began);
    begun += spent < worker.alone() ? spent.seconds() / worker.alone().seconds() : 1;
  }
  for (const Stage& stage : stages_) {
    if (stage.service == none) continue;
    const double of_first = 1 - runner_.engine().remainder(stage.service).work / stage.service_work;
    begun = std::min(begun, busy_workers_ - count_of(stage.queue) + of_first);
  }
  return finished + begun;
}

}  // namespace stepsim
