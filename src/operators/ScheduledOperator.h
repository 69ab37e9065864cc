#pragma once

#include <deque>

#include "src/core/Sequences.h"
#include "src/operators/ClOperator.h"

namespace arm_like {

/// An operator on sequences, which keeps its schedule's table on the device up to date, in lstm_role::schedule.
class ScheduledOperator : public ClOperator {
public:
    explicit ScheduledOperator(std::shared_ptr<const SequenceSchedule> schedule);
    ~ScheduledOperator() override;

    void run(ITensorPack &tensors, cl::CommandQueue &queue) override;
    bool repeat(const cl::CommandQueue & /*queue*/) const override { return false; }

protected:
    void upload_schedule(const ITensorPack &tensors, cl::CommandQueue &queue, bool batch_major_rows);

    std::shared_ptr<const SequenceSchedule> _schedule;

private:
    /// A table has to live until the queue gets to it.
    struct Upload {
        std::vector<int32_t> table;
        cl::Event done;
    };

    std::deque<Upload> _uploads;
    uint64_t _uploaded_version = 0;
};

}  // namespace arm_like
