#include "sim/import/machines/found_node.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "sim/config/yaml/inherit.hpp"
#include "sim/core/names.hpp"
#include "sim/core/units.hpp"
#include "sim/files/words.hpp"
#include "sim/import/hardware_names.hpp"
#include "sim/import/yaml_text.hpp"

namespace stepsim {
namespace {

using Kind = FoundNode::Kind;

constexpr auto group_names = spellings("cpu", "pcie", "gpu", "nic");

/// A part as the node calls it: `gpu` and 3.
struct End {
  std::string_view group;
  int index = 0;
  int group_size = 1;

  [[nodiscard]] std::string name() const { return fmt::format("{}{}", group, index); }
};

using Pairs = std::vector<std::pair<End, End>>;

/// Whether `between` would give just these pairs, which are in the order of their first ends.
bool pair_up_evenly(const Pairs& pairs) {
  const auto& [left, right] = pairs.front();
  if (left.group == right.group || count_of(pairs) != left.group_size || left.group_size % right.group_size != 0)
    return false;
  return std::ranges::all_of(pairs, [&](const auto& pair) {
    return pair.second.group == pairs.front().second.group &&
           pair.second.index == pair.first.index / (pair.first.group_size / pair.second.group_size);
  });
}

bool join_all(const Pairs& pairs) {
  const auto& [left, right] = pairs.front();
  return left.group == "gpu" && right.group == "gpu" && count_of(pairs) > 1 &&
         2 * count_of(pairs) == left.group_size * (left.group_size - 1);
}

std::string link_entry(const std::string& name, const std::string& cable, Pairs pairs) {
  constexpr int pairs_on_a_line = 6;
  std::ranges::stable_sort(pairs, {}, [](const auto& pair) { return pair.first.index; });
  if (pair_up_evenly(pairs) || join_all(pairs)) {
    return fmt::format("  {}: {{between: [{}, {}], {}{}}}\n", name, pairs.front().first.group,
                       pairs.front().second.group, join_all(pairs) ? "wiring: all, " : "", cable);
  }
  std::string text = fmt::format("  {}: {{{}, pairs: [", name, cable);
  for (int index = 0; index < count_of(pairs); ++index) {
    const bool new_line = count_of(pairs) > 3 && index % pairs_on_a_line == 0;
    text += fmt::format("{}{}[{}, {}]", index > 0 ? "," : "", new_line ? "\n    " : (index > 0 ? " " : ""),
                        pairs[index].first.name(), pairs[index].second.name());
  }
  return text + "]}\n";
}

/// One entry for each kind of cable.
std::string link_entries(std::string_view name, const std::map<std::string, Pairs>& by_cable) {
  std::string text;
  int number = 0;
  for (const auto& [cable, pairs] : by_cable)
    text += link_entry(by_cable.size() > 1 ? fmt::format("{}_{}", name, ++number) : std::string(name), cable, pairs);
  return text;
}

/// Generations 1 and 2 send 10 bits for each 8, and later ones 130 for each 128.
std::string pcie_cable(FoundNode::Pcie link) {
  const int generation = std::clamp(static_cast<int>(std::lround(std::log2(link.transfers))), 3, 6);
  std::string entry = fmt::format("use: pcie{}-x16", generation);
  if (link.width == 16 && link.transfers == std::exp2(generation)) return entry;
  const double gigabytes = link.transfers * link.width * (link.transfers < 8 ? 0.8 : 128.0 / 130) / 8;
  return fmt::format("{}, bandwidth: {} GB/s", entry, three_digits(gigabytes));
}

/// A NUMA node with no GPU becomes a bridge under the first one that has some, so that no rank takes it for its host.
std::vector<FoundNode::Part> without_idle_hosts(std::vector<FoundNode::Part> parts) {
  std::vector<int> gpus(parts.size());
  std::vector<int> nics(parts.size());
  int first_host = none;
  for (int index = count_of(parts) - 1; index >= 0; --index) {
    const FoundNode::Part& part = parts[index];
    gpus[index] += part.kind == Kind::gpu ? 1 : 0;
    nics[index] += part.kind == Kind::nic ? 1 : 0;
    if (part.parent != none) {
      gpus[part.parent] += gpus[index];
      nics[part.parent] += nics[index];
    } else if (gpus[index] > 0) {
      first_host = index;
    }
  }
  for (int index = 0; index < count_of(parts); ++index) {
    if (parts[index].kind == Kind::host && gpus[index] == 0) parts[index] = {Kind::bridge, first_host};
    if (gpus[index] + nics[index] == 0) parts[index].order = none;
  }
  return parts;
}

class NodeWriter {
 public:
  NodeWriter(const FoundNode& machine, const ImportOptions& options, Imported& imported)
      : machine_(machine),
        options_(options),
        imported_(imported),
        model_(*gpu_model(machine.device)),
        parts_(without_idle_hosts(machine.parts)),
        ends_(parts_.size()) {
    for (const Kind kind : {Kind::host, Kind::bridge, Kind::gpu, Kind::nic}) number(kind);
    // What no topology file says comes from the nearest node of the catalog.
    const bool is_pcie_server = machine.peer_links.empty() && count(Kind::gpu) > 1;
    usual_name_ = is_pcie_server ? "pcie-8" : model_.node;
    usual_ = Tree::scalar(std::string(usual_name_), {});
    Inheritance(imported.warnings).expand(usual_, "nodes");
  }

  [[nodiscard]] int count(Kind kind) const { return counts_[static_cast<std::size_t>(kind)]; }

  std::string text() {
    std::string text =
        hosts() + fmt::format("devices:\n  gpu: {{use: {}, count: {}}}\n", model_.name, count(Kind::gpu));
    if (has_peer_switch() || count(Kind::bridge) > 0) text += "switches:\n";
    if (has_peer_switch())
      text += fmt::format("  nvswitch: {{count: 1{}}}\n",
                          is_one_of(model_.peer_link, {"nvlink4", "nvlink5"}) ? ", reduces: true" : "");
    if (count(Kind::bridge) > 0) text += fmt::format("  pcie: {{count: {}}}\n", count(Kind::bridge));
    if (count(Kind::nic) > 0) text += fmt::format("nics:\n  nic: {{count: {}}}\n", count(Kind::nic));
    text += "links:\n" + peer_links();
    text += slots("slot", Kind::gpu) + slots("nic_slot", Kind::nic) + slots("uplink", Kind::bridge) + sockets();
    if (assumes_pcie_)
      imported_.assume(fmt::format("PCIe {} x16 wherever the file gives no rate", model_.pcie_generation));
    text += network();
    if (const Tree* library = usual_.find("library")) text += "library: " + to_yaml(*library, true) + '\n';
    return text;
  }

 private:
  void number(Kind kind) {
    std::vector<int> members;
    for (int index = 0; index < count_of(parts_); ++index) {
      if (parts_[index].kind == kind && parts_[index].order != none) members.push_back(index);
    }
    std::ranges::stable_sort(members, {}, [&](int index) { return parts_[index].order; });
    for (int place = 0; place < count_of(members); ++place)
      ends_[members[place]] = {group_names[static_cast<std::size_t>(kind)], place, count_of(members)};
    counts_[static_cast<std::size_t>(kind)] = count_of(members);
  }

  [[nodiscard]] bool has_peer_switch() const {
    return std::ranges::count(machine_.peer_links, none, &FoundNode::PeerLink::to) > 0;
  }

  /// The text of a value of the catalog's node, or `otherwise`.
  [[nodiscard]] std::string usual(std::initializer_list<std::string_view> path, std::string_view otherwise) const {
    const Tree* tree = &usual_;
    for (const std::string_view key : path) tree = tree != nullptr ? tree->find(key) : nullptr;
    return tree != nullptr ? tree->text : std::string(otherwise);
  }

  std::string hosts() {
    const std::string host = usual({"hosts", "cpu", "use"}, "epyc-7742");
    imported_.assume(
        fmt::format("each NUMA node is a socket like {}, and its links and the collective library are those of {}",
                    host, usual_name_));
    return fmt::format("hosts:\n  cpu: {{use: {}, count: {}{}}}\n", host, count(Kind::host),
                       machine_.cores > 0 ? fmt::format(", cores: {}", machine_.cores) : "");
  }

  std::string peer_links() {
    if (machine_.peer_links.empty()) return "";
    if (model_.peer_link.empty()) {
      imported_.warnings.add(
          {}, fmt::format("the GPUs have NVLinks, which no {} has; they are taken as nvlink3", model_.name));
    }
    // The bridges of workstation cards are slower than the links of an A100.
    std::string rate = is_one_of(model_.name, {"a40", "rtx-3090"}) ? "14 GB/s" : machine_.peer_link_rate;
    if (rate.empty()) rate = usual({"links", "fabric", "bandwidth"}, "");
    std::map<std::string, Pairs> by_cable;
    for (const FoundNode::PeerLink& link : machine_.peer_links) {
      const std::string cable =
          fmt::format("use: {}, lanes: {}{}", model_.peer_link.empty() ? "nvlink3" : model_.peer_link, link.lanes,
                      rate.empty() ? "" : ", bandwidth: " + rate);
      by_cable[cable].emplace_back(ends_[link.from], link.to == none ? End{"nvswitch"} : ends_[link.to]);
    }
    return link_entries(model_.peer_link == "infinity-fabric" ? "fabric" : "nvlink", by_cable);
  }

  [[nodiscard]] std::string c2c_cable(const FoundNode::Part& gpu) const {
    const std::string rate = gpu.c2c > 0 ? three_digits(gpu.c2c) + " GB/s" : usual({"links", "c2c", "bandwidth"}, "");
    return "use: nvlink-c2c" + (rate.empty() ? "" : ", bandwidth: " + rate);
  }

  std::string slots(std::string_view name, Kind kind) {
    const bool beside_grace = kind == Kind::gpu && (model_.name == "gh200" || model_.name == "gb200");
    std::map<std::string, Pairs> by_cable;
    for (int index = 0; index < count_of(parts_); ++index) {
      const FoundNode::Part& part = parts_[index];
      if (part.kind != kind || part.order == none) continue;
      const bool is_stated = part.link.transfers > 0;
      const bool has_c2c = part.c2c > 0 || (beside_grace && parts_[part.parent].kind == Kind::host);
      assumes_pcie_ = assumes_pcie_ || !(is_stated || has_c2c);
      const std::string cable =
          has_c2c ? c2c_cable(part)
                  : pcie_cable(is_stated ? part.link : FoundNode::Pcie{std::exp2(model_.pcie_generation)});
      by_cable[cable].emplace_back(ends_[index], ends_[part.parent]);
    }
    return link_entries(name, by_cable);
  }

  [[nodiscard]] std::string sockets() const {
    if (count(Kind::host) < 2) return "";
    return fmt::format("  sockets: {{between: [cpu, cpu], wiring: all, bandwidth: {}, latency: {}}}\n",
                       usual({"links", "sockets", "bandwidth"}, "16 GB/s"),
                       usual({"links", "sockets", "latency"}, "200 ns"));
  }

  std::string network() {
    const int nodes = chosen_nodes(options_);
    if (count(Kind::nic) == 0) {
      if (nodes > 1 || !options_.network.empty())
        throw InputError({}, "the file shows no NIC, so nothing could join nodes; leave out --nodes and --network");
      return "";
    }
    std::string link = options_.network.empty() ? machine_.network_link : chosen_link(options_);
    if (link.empty()) {
      link = model_.network;
      imported_.assume(fmt::format("each NIC has an {} link; --network names another", link));
    }
    const std::string_view topology = count(Kind::nic) == count(Kind::gpu) && has_peer_switch() ? "rail" : "fat-tree";
    imported_.assume(fmt::format("a {} network with no oversubscription joins the nodes", topology));
    return fmt::format("nodes: {}\nnetwork: {{topology: {}, link: {}}}\n", std::max(1, nodes), topology, link);
  }

  const FoundNode& machine_;
  const ImportOptions& options_;
  Imported& imported_;
  const GpuModel& model_;
  std::vector<FoundNode::Part> parts_;  ///< Those that are left out have no `order`.
  std::vector<End> ends_;
  std::array<int, group_names.size()> counts_{};
  std::string_view usual_name_;
  Tree usual_;
  bool assumes_pcie_ = false;
};

std::string_view how_gpus_meet(const FoundNode& machine) {
  if (machine.peer_links.empty()) return "on PCIe";
  return machine.peer_links.front().to == none ? "on NVSwitch" : "linked to each other";
}

}  // namespace

void write_node(const FoundNode& machine, const ImportRequest& request, Imported& imported) {
  NodeWriter writer(machine, request.options, imported);
  const std::string body = writer.text();
  imported.summary =
      fmt::format("A node with {} {}, {} and {}", counted(writer.count(Kind::gpu), "GPU"), how_gpus_meet(machine),
                  counted(writer.count(Kind::nic), "NIC"), counted(writer.count(Kind::host), "NUMA node"));
  imported.facts = {{"gpus", writer.count(Kind::gpu)}, {"nics", writer.count(Kind::nic)}};
  imported.next = writer.count(Kind::gpu) > 1 ? "stepsim collectives FILE" : "stepsim show FILE";
  imported.text = yaml_heading(request, imported) + body;
}

}  // namespace stepsim
