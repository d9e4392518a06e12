#pragma once

#include <weft/fabric/topology.hpp>
#include <weft/traces/detail/timeline_file.hpp>

namespace weft {

/// Gives each device a process in a timeline, when the device first has something to show.
class DeviceProcesses {
 public:
  DeviceProcesses(TimelineFile& file, const Topology& topology)
      : file_(file), topology_(topology) {}

  TimelineFile::Process of(NodeId node) {
    const auto [entry, is_new] = processes_.try_emplace(node);
    if (is_new) entry->second = file_.add_process(topology_.node(node).name);
    return entry->second;
  }

  TimelineFile& file() { return file_; }
  const Topology& topology() const { return topology_; }

 private:
  TimelineFile& file_;
  const Topology& topology_;
  std::map<NodeId, TimelineFile::Process> processes_;
};

}  // namespace weft
