#pragma once

#include <filesystem>

#include "arm_like/graph/Network.h"

namespace arm_like::tool {

/// Runs a network, and saves its launches in Chrome's trace format, which Perfetto reads.
void save_trace(graph::Network &network, const std::filesystem::path &path);

}  // namespace arm_like::tool
