#include "src/runtime/BoundOperator.h"

#include "src/runtime/Allocate.h"

namespace arm_like {

class BoundOperator::WorkspaceTensor final : public ICLTensor {
public:
    explicit WorkspaceTensor(const TensorInfo &info) : _info(info) {}

    TensorInfo *info() const override { return &_info; }
    const cl::Buffer &cl_buffer() const override { return memory; }
    uint8_t *buffer() const override { return nullptr; }
    void map(cl::CommandQueue &, bool) override { throw Error("workspace cannot be mapped"); }
    void unmap(cl::CommandQueue &) override {}

    cl::Buffer memory;

private:
    mutable TensorInfo _info;
};

BoundOperator::BoundOperator(std::unique_ptr<ClOperator> op, const ITensorPack &tensors,
                             std::shared_ptr<IMemoryManager> manager, const cl::CommandQueue &queue)
    : _op(std::move(op)), _pack(tensors), _manager(manager ? std::move(manager) : std::make_shared<IMemoryManager>()) {
    for (const Workspace &need : _op->workspace()) {
        auto &tensors_of_kind = need.lifetime == Workspace::Lifetime::RUN ? _borrowed : _kept;
        _pack.add_tensor(need.role, tensors_of_kind.emplace_back(std::make_unique<WorkspaceTensor>(need.info)).get());
    }
    // Largest first, so that the large buffers of different functions coincide.
    std::ranges::sort(_borrowed, std::greater{}, [](const auto &tensor) { return tensor->info()->total_size(); });
    for (size_t i = 0; i < _borrowed.size(); ++i) _manager->reserve(queue, i, _borrowed[i]->info()->total_size());
}

BoundOperator::~BoundOperator() = default;

void BoundOperator::prepare(cl::CommandQueue &queue) {
    for (const ClOperator::Step &step : _op->steps()) step.kernel->wait_for_build();
    for (const auto &tensor : _kept) {
        if (tensor->memory()) continue;
        const size_t bytes = tensor->info()->total_size();
        const cl::Buffer memory = allocate_buffer(queue, bytes);
        check_cl(queue.enqueueFillBuffer(memory, cl_uchar{0}, 0, bytes), "clearing workspace");
        tensor->memory = memory;
    }
    const auto held = borrow(queue);
    _op->prepare(_pack, queue);
}

void BoundOperator::run(cl::CommandQueue &queue) {
    const auto held = borrow(queue);
    _op->run(_pack, queue);
}

std::unique_lock<std::recursive_mutex> BoundOperator::borrow(const cl::CommandQueue &queue) {
    if (_borrowed.empty()) return {};
    auto held = _manager->lock();
    for (size_t i = 0; i < _borrowed.size(); ++i) {
        _manager->reserve(queue, i, _borrowed[i]->info()->total_size());
        _borrowed[i]->memory = _manager->buffer(queue, i);
    }
    return held;
}

}  // namespace arm_like
