#include "src/kernels/lstm/SequenceCopyKernel.h"

#include "src/kernels/Defines.h"
#include "src/kernels/lstm/LstmShape.h"

namespace arm_like {

void define_sequences(CLBuildOptions &options, const std::string &name, const SequenceTensor &tensor) {
    options.define(name + "_ROW", tensor.row_stride).define(name + "_TIME", tensor.time_stride);
    options.define(name + "_SEQUENCE", tensor.sequence_stride).define(name + "_STEPS", tensor.steps);
}

void SequenceCopyKernel::configure(const CLCompileContext &context, const SequenceTensor &src,
                                   const SequenceTensor &dst, int dst_role,
                                   std::shared_ptr<const SequenceSchedule> schedule) {
    const int64_t run = std::min(row_run(src.info, src.width), row_run(dst.info, src.width));
    _schedule = std::move(schedule);
    _runs = src.width / run;
    _padded_steps = dst.steps;
    _dst_role = dst_role;

    CLBuildOptions options;
    define_elements(options, src.info.data_type(), {int64_t(src.info.total_size()), int64_t(dst.info.total_size())});
    define_sequences(options, "SRC", src);
    define_sequences(options, "DST", dst);
    options.define("BATCH", _schedule->batch()).define("WIDTH", src.width).define("RUN", run);
    build(context, "lstm/copy.cl", "copy_sequences", options, Window());
    expect(lstm_role::src, &src.info);
    expect(dst_role, &dst.info);
}

void SequenceCopyKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    const int64_t steps = std::max(_padded_steps, _schedule->longest());
    _main(buffer_in(tensors, lstm_role::schedule), argument(tensors, lstm_role::src), argument(tensors, _dst_role),
          cl_int(steps));
    // The range along time is fixed, since some drivers compile again for each work-group size that follows from it.
    const size_t lanes = std::min<int64_t>(_schedule->most_steps(), 1024);
    launch_items(queue, _main, {size_t(_runs * _schedule->batch()), lanes});
}

}  // namespace arm_like
