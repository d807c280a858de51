#include "sim/import/trace/trace_bytes.hpp"

#include <algorithm>
#include <utility>

namespace stepsim {
namespace {

constexpr std::uint64_t most_bytes = std::uint64_t{1} << 35U;

}  // namespace

TraceBytes::TraceBytes(const std::filesystem::path& path, const Position& blame)
    : source_(Position::of(path.string()).source), file_(std::in_place, path, blame) {}

TraceBytes::TraceBytes(std::string name, std::string_view bytes)
    : source_(Position::of(std::move(name)).source), memory_(bytes) {}

std::size_t TraceBytes::append_to(std::string& buffer, std::size_t count) {
  if (!file_) {
    count = std::min(count, memory_.size());
    buffer.append(memory_.substr(0, count));
    memory_.remove_prefix(count);
    return count;
  }
  count = file_->append_to(buffer, count, position());
  if (file_->delivered() > most_bytes)
    throw InputError(position(), "this is over the limit of {} GiB for a trace; record fewer steps", most_bytes >> 30U);
  return count;
}

}  // namespace stepsim
