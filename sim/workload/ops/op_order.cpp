#include "sim/workload/ops/op_order.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

namespace stepsim {
namespace {

struct Visit {
  int entry;
  std::vector<int> waits;
};

[[noreturn]] void refuse_circle(const std::vector<OpSpec>& ops, const std::vector<Visit>& path, int closing) {
  const auto name = [&](int entry) {
    return fmt::format("'{}'", ops[entry].name.empty() ? ops[entry].op : ops[entry].name);
  };
  std::string circle;
  for (auto visit = std::ranges::find(path, closing, &Visit::entry); visit != path.end() && circle.size() < 400;
       ++visit) {
    circle += name(visit->entry) + " waits for ";
  }
  throw InputError(ops[closing].at("after"),
                   "these entries form a cycle: {}{}; remove an 'after', or move an "
                   "entry to another stream",
                   circle, name(closing));
}

}  // namespace

std::vector<int> in_waiting_order(const std::vector<OpSpec>& ops, const std::vector<int>& entries,
                                  const std::function<std::vector<int>(int entry)>& waits_of) {
  std::vector<int> order;
  std::unordered_map<int, bool> placed;  // False while the entry is on the path.
  std::vector<Visit> path;
  const auto visit = [&](int entry) {
    const auto [state, is_new] = placed.try_emplace(entry, false);
    if (is_new) {
      path.push_back({entry, waits_of(entry)});
    } else if (!state->second) {
      refuse_circle(ops, path, entry);
    }
  };
  for (const int entry : entries) {
    visit(entry);
    while (!path.empty()) {
      if (path.back().waits.empty()) {
        placed[path.back().entry] = true;
        order.push_back(path.back().entry);
        path.pop_back();
        continue;
      }
      const int awaited = path.back().waits.back();
      path.back().waits.pop_back();
      visit(awaited);
    }
  }
  return order;
}

}  // namespace stepsim
