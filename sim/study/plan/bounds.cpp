#include "sim/study/plan/bounds.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace stepsim {
namespace {

/// With just enough micro-batches to fill the pipeline. It holds no more of them at once, and has far fewer slots.
PipelineShape shortened(PipelineShape shape) {
  shape.micro_batches = std::min(shape.micro_batches, 2 * shape.ranks);
  return shape;
}

BackwardPart part_of(Slot::Kind kind) {
  if (kind == Slot::input_gradient) return BackwardPart::without_weight_gradients;
  return kind == Slot::weight_gradient ? BackwardPart::weight_gradients : BackwardPart::all;
}

/// A chunk's layers among all those of its rank, with what the model's state adds to their passes.
struct ChunkWriter {
  const std::vector<const Layer*>& layers;
  int first;
  int end;
  ModelState& state;
  StageWriter& writer;

  void forward() const {
    for (int index = first; index < end; ++index) {
      state.acquire(index, index + 1 < end ? index + 1 : none);
      writer.run(layers[index]->forward);
      state.release(index, Pass::forward);
    }
  }

  void backward(BackwardPart part, bool is_last) const {
    const bool passes_gradient = part != BackwardPart::weight_gradients;
    const bool completes = part != BackwardPart::without_weight_gradients;
    const auto has_backward = [&](int index) { return index >= first && !layers[index]->backward.empty(); };
    for (int index = end - 1; has_backward(index); --index) {
      if (passes_gradient) {
        state.acquire(index, has_backward(index - 1) ? index - 1 : none);
        writer.run(layers[index]->recompute);
      }
      writer.run(layers[index]->backward, part);
      if (passes_gradient) state.release(index, Pass::backward);
      if (completes) state.end_gradient(index, is_last);
    }
    if (completes) state.flush();
  }
};

}  // namespace

std::vector<int> Bounds::Dealt::stages_of(int rank) const {
  std::vector<int> numbers;
  numbers.reserve(shape.chunks + 1);
  for (int chunk = 0; chunk < shape.chunks; ++chunk) numbers.push_back(chunk * shape.ranks + rank);
  if (schedule->two_way) numbers.push_back(shape.ranks - 1 - rank);
  return numbers;
}

std::vector<const Layer*> Bounds::Dealt::layers_of(int rank) const {
  std::vector<const Layer*> layers;
  for (const int stage : stages_of(rank)) std::ranges::copy(stages[stage].layers, std::back_inserter(layers));
  return layers;
}

Bounds::Bounds(JobSpec& spec, const Choice& choice, const std::vector<PartId>& devices, const JobContext& context,
               IdlePrices& prices)
    : training_(spec.training.value()), context_(context), prices_(prices), job_{.spec = &spec, .devices = devices} {
  choice.apply_to(training_);
  layout_ = lay_out(training_, job_, context);
  check_shard_group(training_, layout_);
  layers(false);  // It throws if the model cannot be split so.
}

const ModelLayers& Bounds::layers(bool splits_backward) {
  if (const auto found = layers_.find(splits_backward); found != layers_.end()) return found->second;
  LayerOptions options = options_of(training_);
  options.layout = layout_;
  options.splits_backward = splits_backward;
  return layers_.emplace(splits_backward, build_layers(options, training_.frozen)).first->second;
}

const Bounds::Dealt& Bounds::deal(const Choice& choice) {
  choice.apply_to(training_);
  const std::pair key(choice.schedule, choice.virtual_stages);
  if (const auto found = dealt_.find(key); found != dealt_.end()) return found->second;
  const PipelineShape shape = shape_of(training_, layout_);
  const Schedule& schedule = checked_schedule(training_.parallel, shape);
  const bool splits = splits_backward(schedule, shortened(shape));
  std::vector<Stage> stages = layers(splits).in_stages(shape.ranks * shape.chunks, training_.parallel);
  return dealt_.emplace(key, Dealt{&schedule, shape, std::move(stages), splits}).first->second;
}

Rehearsal& Bounds::rehearsal(int rank) {
  std::unique_ptr<Rehearsal>& kept = rehearsals_[rank];
  if (!kept) kept = std::make_unique<Rehearsal>(job_, layout_, rank, context_, prices_);
  return *kept;
}

Seconds Bounds::for_each_sample(const Dealt& dealt, Seconds step) const {
  return (training_.framework.step_overhead + step) /
         (1.0 * dealt.shape.micro_batches * training_.batch.micro_size() * layout_.data);
}

Bytes Bounds::state_of(const Dealt& dealt, int rank) {
  Rehearsal fresh(job_, layout_, rank, context_, prices_);
  const ModelState state(training_, fresh.writer(), dealt.layers_of(rank));
  Bytes held;
  for (const MemoryChange& change : fresh.writer().builder().program().memory_changes) held += change.bytes;
  return held;
}

Bytes Bounds::activations_of(const Dealt& dealt, const PipelineShape& shape, int rank) const {
  if (training_.offload.activations) return {};
  std::vector<Bytes> saved;
  for (const int stage : dealt.stages_of(rank)) {
    Bytes& of_chunk = saved.emplace_back();
    for (const Layer* layer : dealt.stages[stage].layers) of_chunk += layer->saved;
  }
  Bytes held;
  Bytes most;
  for (const Slot& slot : dealt.schedule->slots(shape, rank)) {
    if (slot.kind != Slot::input_gradient) held += slot.kind == Slot::forward ? saved[slot.chunk] : -saved[slot.chunk];
    most = std::max(most, held);
  }
  return most;
}

bool Bounds::may_fit(const Choice& choice) {
  constexpr double rounding = 1 + 1e-9;
  const Dealt& dealt = deal(choice);
  return std::ranges::all_of(std::set{0, layout_.pipeline / 2}, [&](int rank) {
    const DeviceSpec& device = context_.system.part(job_.devices[layout_.rank(rank, 0)]).device();
    if (main_memory(device) == none) return true;
    const Bytes capacity = device.memory[main_memory(device)].capacity * rounding;
    const auto [entry, is_new] = activations_.try_emplace({&dealt, rank});
    Bytes& activations = entry->second;
    if (is_new) activations = activations_of(dealt, shortened(dealt.shape), rank);
    if (is_new && activations <= capacity) activations = activations_of(dealt, dealt.shape, rank);
    return activations <= capacity && activations + state_of(dealt, rank) <= capacity;
  });
}

RankCosts Bounds::costs_of_layers(const Dealt& dealt, int rank) {
  Rehearsal& prices = rehearsal(rank);
  RankCosts costs;
  for (const int stage : dealt.stages_of(rank)) {
    const bool passes_gradient_on = stage > 0 && dealt.stages[stage - 1].takes_gradient;
    ChunkCosts& chunk =
        costs.chunks.emplace_back(ChunkCosts{stage, {passes_gradient_on, dealt.stages[stage].takes_gradient}});
    for (const Slot::Kind kind : std::span(slot_kinds).first(dealt.splits_backward ? 4 : 2)) {
      PieceCost pass;
      for (const Layer* layer : dealt.stages[stage].layers) {
        if (kind == Slot::backward || kind == Slot::input_gradient) pass += prices.cost_of(layer->recompute);
        pass += prices.cost_of(kind == Slot::forward ? layer->forward : layer->backward, part_of(kind));
      }
      chunk.passes[kind].fill(pass);
    }
  }
  return costs;
}

void Bounds::add_sends(const Dealt& dealt, int rank, RankCosts& costs) {
  Rehearsal& prices = rehearsal(rank);
  for (int index = 0; index < count_of(costs.chunks); ++index) {
    ChunkCosts& chunk = costs.chunks[index];
    for (const int towards_end : {0, 1}) {
      const int neighbour = chunk.stage + (towards_end == 1 ? 1 : -1);
      if (neighbour < 0 || neighbour >= count_of(dealt.stages)) continue;
      const bool is_reversed = dealt.schedule->two_way && index == 1;
      const int other = is_reversed ? layout_.pipeline - 1 - neighbour : neighbour % layout_.pipeline;
      const Bytes bytes = dealt.stages[std::min(chunk.stage, neighbour)].output;
      chunk.receiving[towards_end] = prices.cost_of([&] { prices.writer().receive("in", other, bytes); });
      chunk.sending[1 - towards_end] = prices.cost_of([&] { prices.writer().send("out", other, bytes); });
    }
  }
}

/// Rehearses up to three micro-batches, since the first and the last differ from those between.
void Bounds::add_state(const Dealt& dealt, int rank, RankCosts& costs) {
  Rehearsal& prices = rehearsal(rank);
  const std::vector<const Layer*> layers = dealt.layers_of(rank);
  ModelState state(training_, prices.writer(), layers);
  state.begin_step();
  for (const ChunkCosts::Turn turn : {ChunkCosts::first, ChunkCosts::between, ChunkCosts::last}) {
    const bool is_last = turn == ChunkCosts::last;
    if (!is_last && dealt.turns() < turn + 2) continue;
    int first = 0;
    for (ChunkCosts& chunk : costs.chunks) {
      const int end = first + count_of(dealt.stages[chunk.stage].layers);
      const ChunkWriter write{layers, std::exchange(first, end), end, state, prices.writer()};
      chunk.passes[Slot::forward][turn] = prices.cost_of([&] { write.forward(); });
      const auto rehearse = [&](Slot::Kind kind) -> const PieceCost& {
        return chunk.passes[kind][turn] = prices.cost_of([&] { write.backward(part_of(kind), is_last); });
      };
      if (dealt.splits_backward && !dealt.schedule->two_way) {
        rehearse(Slot::input_gradient);
        rehearse(Slot::weight_gradient);
        continue;
      }
      // A two-way schedule may end a chunk with either kind of pass. Reductions that wait for the end of the step
      // would count twice if both were rehearsed.
      const PieceCost& whole = rehearse(Slot::backward);
      if (dealt.splits_backward && is_last && whole.reach > whole.time) rehearse(Slot::weight_gradient);
    }
  }
  costs.update = prices.cost_of([&] {
    state.finish_reducing();
    share_gradients_between_stages(*dealt.schedule, this->layers(dealt.splits_backward), state, prices.writer());
    state.update();
  });
}

Seconds Bounds::by_work(const Choice& choice) {
  const Dealt& dealt = deal(choice);
  if (const auto found = by_work_.find(&dealt); found != by_work_.end()) return found->second;
  Seconds longest;
  for (const int rank : std::set{0, layout_.pipeline / 2}) {
    PieceCost of_turn;
    for (const ChunkCosts& chunk : costs_of_layers(dealt, rank).chunks) {
      of_turn += chunk.passes[Slot::forward].front();
      of_turn += chunk.passes[Slot::backward].front();
    }
    // Two passes at once may hide all but each other's arithmetic.
    const Seconds on_device = dealt.schedule->two_way ? std::max(of_turn.arithmetic, of_turn.time / 2) : of_turn.time;
    longest = std::max({longest, on_device, of_turn.thread});
  }
  return by_work_[&dealt] = for_each_sample(dealt, longest * dealt.turns());
}

Seconds Bounds::by_schedule(const Choice& choice) {
  const Dealt& dealt = deal(choice);
  if (const auto found = by_schedule_.find(&dealt); found != by_schedule_.end()) return found->second;
  std::vector<RankCosts> ranks;
  for (int rank = 0; rank < layout_.pipeline; ++rank)
    add_sends(dealt, rank, ranks.emplace_back(costs_of_layers(dealt, rank)));
  return by_schedule_[&dealt] = for_each_sample(dealt, earliest_end(*dealt.schedule, dealt.shape, ranks));
}

Seconds Bounds::by_state(const Choice& choice) {
  const Dealt& dealt = deal(choice);
  std::vector<RankCosts> ranks;
  for (int rank = 0; rank < layout_.pipeline; ++rank) {
    add_sends(dealt, rank, ranks.emplace_back(costs_of_layers(dealt, rank)));
    add_state(dealt, rank, ranks.back());
  }
  return for_each_sample(dealt, earliest_end(*dealt.schedule, dealt.shape, ranks));
}

}  // namespace stepsim
