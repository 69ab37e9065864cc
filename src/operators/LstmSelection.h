#pragma once

#include "src/operators/LstmNetwork.h"
#include "src/operators/Selection.h"

namespace arm_like {

Selection select_lstm_cell(const LstmCellProblem &problem, const DeviceFacts &facts);
Selection select_lstm_sequence(const LstmSequenceProblem &problem, const DeviceFacts &facts,
                               const std::shared_ptr<RecoveryLog> &log = std::make_shared<RecoveryLog>());
Selection select_sequence_copy(const SequenceCopyProblem &problem);

}  // namespace arm_like
