#pragma once

#include "reference/Lstm.h"
#include "utils/tool/Problem.h"

namespace arm_like::tool {

/// A network of these sizes on random data. With `repack`, each run packs the padded input and unpacks the output.
std::unique_ptr<Workload> make_lstm_workload(const reference::Lstm &lstm, const reference::Sequences &sequences,
                                             bool repack, const Settings &settings);

}  // namespace arm_like::tool
