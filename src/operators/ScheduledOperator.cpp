#include "src/operators/ScheduledOperator.h"

#include "src/core/CL/Replay.h"
#include "src/kernels/lstm/LstmShape.h"

namespace arm_like {

ScheduledOperator::ScheduledOperator(std::shared_ptr<const SequenceSchedule> schedule)
    : _schedule(std::move(schedule)) {
    reserve(lstm_role::schedule, _schedule->table_info(), Workspace::Lifetime::FUNCTION);
}

ScheduledOperator::~ScheduledOperator() {
    for (const Upload &upload : _uploads) upload.done.wait();
}

void ScheduledOperator::run(ITensorPack &tensors, cl::CommandQueue &queue) {
    upload_schedule(tensors, queue, false);
    ClOperator::run(tensors, queue);
}

void ScheduledOperator::upload_schedule(const ITensorPack &tensors, cl::CommandQueue &queue, bool batch_major_rows) {
    if (_uploaded_version == _schedule->version()) return;
    while (!_uploads.empty() && _uploads.front().done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE)
        _uploads.pop_front();
    Replay::interrupt();
    Upload upload{_schedule->table(batch_major_rows)};
    check_cl(
        queue.enqueueWriteBuffer(buffer_in(tensors, lstm_role::schedule), CL_FALSE, 0,
                                 upload.table.size() * sizeof(int32_t), upload.table.data(), nullptr, &upload.done),
        "sending the lengths to the device");
    _uploads.push_back(std::move(upload));
    _uploaded_version = _schedule->version();
}

}  // namespace arm_like
