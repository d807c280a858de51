#include "sim/import/machines/nccl_fabric.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "sim/core/names.hpp"
#include "sim/files/words.hpp"

// The lines are those of NCCL's src/transport/net_ib and src/init.cc, and of aws-ofi-nccl.

namespace stepsim {
namespace {

/// libfabric's names.
constexpr auto providers = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"efa", "efa"}, {"cxi", "slingshot"}, {"psm2", "opa"}, {"opx", "opa"}, {"tcp", "eth"}});

/// What follows `label`, or nothing.
std::string_view text_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  return at == std::string_view::npos ? std::string_view() : line.substr(at + label.size());
}

int number_after(std::string_view line, std::string_view label) {
  const std::string_view rest = text_after(line, label);
  return small_integer(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0);
}

}  // namespace

double LoggedFabric::gigabits_on(const NodeOutline& node) const {
  const double usual_nic = node.nic_rate.value * 8 / 1e9;
  // A host's NICs for storage are listed too.
  const int count = nics > 0 ? std::min(nics, node.nics) : node.nics;
  if (gigabits > 0) return gigabits * count;
  if (name == node.fabric) return usual_nic * count;
  if (name == "slingshot") return 200.0 * (nics > 0 ? nics : 4);
  if (name == "opa") return 100.0 * (nics > 0 ? nics : 4);
  // AWS gives a host of A100s four NICs of 100 Gb/s, and later ones 400 Gb/s for each GPU, over 8 to 32 NICs.
  if (name == "efa" && usual_nic < 400) return 100.0 * (nics > 0 ? nics : 4);
  return (name == "efa" ? 400 : usual_nic) * count;
}

void FabricReader::read(std::string_view line) {
  if (!contains(line, "NET/") && !contains(line, "Using network")) return;
  const std::string lower = lower_case(line);
  if (const std::string_view rest = text_after(lower, "selected provider is "); !rest.empty()) read_provider(rest);
  if (const std::string_view rest = text_after(lower, "ib : using "); !rest.empty()) read_ports(rest);
  port_gigabits_ = std::max(port_gigabits_, contains(lower, "ib:") ? number_after(lower, " speed=") / 1e3 : 0);
  if (const std::string_view name = text_after(lower, "using network "); !name.empty()) {
    takes_verbs_ = name.starts_with("ib") || name.starts_with("gib");
    takes_sockets_ = name.starts_with("socket");
    if (name.starts_with("fastrak") || name.starts_with("gpudirecttcpx"))
      plugin_ = {"eth", name.starts_with('f') ? 8 : 4, 200};
  }
}

/// As in `efa, fabric is efa-direct (found 32 nics)`.
void FabricReader::read_provider(std::string_view rest) {
  for (const auto& [provider, fabric] : providers) {
    if (rest.starts_with(provider)) plugin_ = {fabric, number_after(rest, "(found ")};
  }
}

/// As in `[0]mlx5_0:1/roce [1]mlx5_1:1/roce [ro]; oob eth0`. The kind that most ports are of is the job's.
void FabricReader::read_ports(std::string_view rest) {
  const Words ports = words_of(rest);
  const auto count = [&](std::string_view kind) {
    return static_cast<int>(std::ranges::count_if(ports, [&](std::string_view port) { return contains(port, kind); }));
  };
  if (count("/roce") > count("/ib")) {
    verbs_ = {"eth", count("/roce")};
  } else if (count("/ib") > 0) {
    verbs_ = {"ib", count("/ib")};
  }
}

std::optional<LoggedFabric> FabricReader::in_use() const {
  // TCP runs over one interface unless it is told otherwise.
  if (takes_sockets_) return LoggedFabric{"eth", 1, 100};
  if (!verbs_ || (plugin_ && !takes_verbs_)) return plugin_;
  return LoggedFabric{verbs_->name, verbs_->nics, port_gigabits_};
}

}  // namespace stepsim
