#pragma once

#include "arm_like/core/CL/ICLKernel.h"
#include "src/core/Sequences.h"

namespace arm_like {

/// For OFFSET_IN in cl/lstm/schedule.h: NAME_ROW, NAME_TIME and NAME_SEQUENCE. Also NAME_STEPS, zero if packed.
void define_sequences(CLBuildOptions &options, const std::string &name, const SequenceTensor &tensor);

/// Copies sequences from lstm_role::src to another layout, in `dst_role`.
class SequenceCopyKernel final : public ICLKernel {
public:
    void configure(const CLCompileContext &context, const SequenceTensor &src, const SequenceTensor &dst, int dst_role,
                   std::shared_ptr<const SequenceSchedule> schedule);

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;

    std::shared_ptr<const SequenceSchedule> _schedule;
    int64_t _runs = 0, _padded_steps = 0;
    int _dst_role = 0;
};

}  // namespace arm_like
