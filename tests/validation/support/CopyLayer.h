#pragma once

#include <thread>

#include "arm_like/runtime/CL/CLFunction.h"
#include "src/operators/Selection.h"

namespace arm_like::test {

/// How one candidate of a CopyLayer behaves.
struct CopyPlan {
    enum Flaw { NONE, NO_BUILD, NO_LAUNCH, SKIPS_THE_END, WRITES_ZEROS };

    std::string name;
    /// How long a run keeps the host busy.
    int delay_us = 0;
    Flaw flaw = NONE;
};

/// A layer for testing the runtime, with no program to build: it copies a buffer through its workspace. The
/// candidates are predicted to be fastest in the order given.
class CopyLayer : public CLFunction {
public:
    using CLFunction::CLFunction;

    void configure(const ICLTensor *src, ICLTensor *dst, const std::vector<CopyPlan> &plans = {{"copy"}}) {
        Selection selection{.problem = "copy " + src->info()->describe()};
        for (const CopyPlan &plan : plans) {
            const auto make = [plan, info = *src->info()](const CLCompileContext &) {
                return std::make_unique<Copy>(plan, info);
            };
            selection.candidates.push_back({plan.name, 100.0 + selection.candidates.size(), make});
        }
        adopt(std::move(selection), {{ACL_SRC, src}, {ACL_DST, dst}});
    }

private:
    class Copy : public ClOperator {
    public:
        Copy(CopyPlan plan, const TensorInfo &info) : _plan(std::move(plan)), _bytes(info.total_size()) {
            reserve(ACL_INT, info, Workspace::Lifetime::RUN);
        }

        void prepare(ITensorPack &, cl::CommandQueue &) override {
            if (_plan.flaw == CopyPlan::NO_BUILD) throw Error("it does not build");
        }

        void run(ITensorPack &tensors, cl::CommandQueue &queue) override {
            if (_plan.flaw == CopyPlan::NO_LAUNCH) throw Error("it does not launch");
            const auto buffer = [&](int role) { return cl::Buffer(ICLKernel::argument(tensors, role).buffer, true); };
            check_cl(queue.enqueueCopyBuffer(buffer(ACL_SRC), buffer(ACL_INT), 0, 0, _bytes), "copying");
            if (_plan.flaw == CopyPlan::WRITES_ZEROS) queue.enqueueFillBuffer(buffer(ACL_INT), 0, 0, _bytes);
            std::this_thread::sleep_for(std::chrono::microseconds(_plan.delay_us));
            const size_t bytes = _bytes - (_plan.flaw == CopyPlan::SKIPS_THE_END ? 4 : 0);
            check_cl(queue.enqueueCopyBuffer(buffer(ACL_INT), buffer(ACL_DST), 0, 0, bytes), "copying");
        }

    private:
        CopyPlan _plan;
        size_t _bytes;
    };
};

}  // namespace arm_like::test
