#include "sim/core/parallel.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

#include "sim/core/error.hpp"

namespace stepsim {
namespace {

int usable_cores() {
#ifdef __linux__  // A batch scheduler or a container often grants only some of the machine's cores.
  cpu_set_t granted;
  if (sched_getaffinity(0, sizeof granted, &granted) == 0) return CPU_COUNT(&granted);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// Hands out the indices, and keeps the first failure.
class WorkQueue {
 public:
  explicit WorkQueue(int count) : count_(count) {}

  void serve(const std::function<void(int)>& work) {
    while (const std::optional<int> index = take()) {
      try {
        work(*index);
      } catch (...) {
        fail(*index);
      }
      const std::scoped_lock lock(mutex_);
      ++finished_;
      if (is_over()) over_.notify_one();
    }
  }

  /// Call from a handler.
  void fail(int index) {
    const std::scoped_lock lock(mutex_);
    if (failure_ && failed_index_ < index) return;
    failure_ = std::current_exception();
    failed_index_ = index;
  }

  /// Waits a moment, and returns the fraction that is done; nothing once the work is over.
  std::optional<double> watch() {
    std::unique_lock lock(mutex_);
    if (over_.wait_for(lock, std::chrono::milliseconds(20), [this] { return is_over(); })) return std::nullopt;
    return 1.0 * finished_ / count_;
  }

  void throw_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] bool is_over() const { return finished_ == count_ || failure_; }

  std::optional<int> take() {
    const std::scoped_lock lock(mutex_);
    if (next_ == count_ || failure_) return std::nullopt;
    return next_++;
  }

  std::mutex mutex_;
  std::condition_variable over_;
  int count_;
  int next_ = 0;
  int finished_ = 0;
  int failed_index_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

int thread_count() {
  constexpr int most_threads = 1024;
  const char* stated = std::getenv("STEPSIM_THREADS");
  if (stated == nullptr || *stated == '\0') return usable_cores();
  const std::string_view text(stated);
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 1 || count > most_threads) {
    throw InputError({}, "STEPSIM_THREADS must be a whole number from 1 to 1024");
  }
  return count;
}

void for_each_in_parallel(int count, const std::function<void(int)>& work, const RunControl& control,
                          const char* stage) {
  WorkQueue queue(count);
  std::vector<std::thread> threads(std::min(count, thread_count()));
  try {
    for (std::thread& thread : threads) thread = std::thread([&] { queue.serve(work); });
    while (const std::optional<double> fraction = queue.watch()) control.progress(stage, *fraction);
  } catch (...) {
    queue.fail(-1);
  }
  for (std::thread& thread : threads) {
    if (thread.joinable()) thread.join();
  }
  queue.throw_any_failure();
}

}  // namespace stepsim
