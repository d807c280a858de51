#include "sim/runtime/checkpoint_writer.hpp"

#include <algorithm>

namespace stepsim {

void CheckpointWriter::start_write(int transfer) {
  write_ = runner_.start(rank_.tasks().transfers[transfer], job_, TaskKind::write, rank_class_, 0, writes_++);
  began_ = noted_ = runner_.now();
}

OpId CheckpointWriter::await_write(OpId op) {
  if (write_ == none) return op;
  waiting_ = op;
  return none;
}

OpId CheckpointWriter::end_write() {
  close_span();
  write_ = none;
  longest_write_ = std::max(longest_write_, runner_.now() - began_);
  return std::exchange(waiting_, none);
}

void CheckpointWriter::close_span() {
  if (write_ == none) return;
  rank_.timeline().background.push_back({Term::save, none, std::exchange(noted_, runner_.now()), runner_.now()});
}

void CheckpointWriter::describe_state(Digest& state) const {
  state.add(write_ != none);
  if (write_ == none) return;
  const Engine::Remainder left = runner_.engine().remainder(write_);
  state.add(runner_.now() - began_, left.delay, left.work);
}

}  // namespace stepsim
