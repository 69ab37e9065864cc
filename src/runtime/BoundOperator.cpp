#include "src/runtime/BoundOperator.h"

#include "arm_like/runtime/CL/CLTransfer.h"
#include "src/runtime/WorkspacePool.h"

namespace arm_like {
namespace {

void clear_blob(const WorkspaceBlob &blob, const cl::CommandQueue &queue) {
    Replay::interrupt();
    fill_buffer(queue, blob.buffer, 0);
}

}  // namespace

class BoundOperator::WorkspaceTensor final : public ICLTensor {
public:
    explicit WorkspaceTensor(const Workspace &need)
        : role(need.role), lifetime(need.lifetime), own{.wanted = need.info.total_size()}, _info(need.info) {}

    TensorInfo *info() const override { return &_info; }
    const cl::Buffer &cl_buffer() const override { return blob->buffer; }
    uint64_t memory_stamp() const override { return blob->stamp; }
    uint8_t *buffer() const override { return nullptr; }
    void map(cl::CommandQueue &, bool) override { throw Error("workspace cannot be mapped"); }
    void unmap(cl::CommandQueue &) override {}

    const int role;
    const Workspace::Lifetime lifetime;
    WorkspaceBlob own;
    WorkspaceBlob *blob = &own;  ///< Or a pool's

private:
    mutable TensorInfo _info;
};

BoundOperator::BoundOperator(std::unique_ptr<ClOperator> op, const ITensorPack &tensors,
                             std::shared_ptr<IMemoryManager> manager, const cl::CommandQueue &queue)
    : _op(std::move(op)),
      _pack(tensors),
      _manager(manager ? std::move(manager) : std::make_shared<IMemoryManager>()),
      _replay(queue) {
    for (const Workspace &need : _op->workspace()) {
        auto &tensors_of_kind = need.lifetime == Workspace::Lifetime::RUN ? _borrowed : _kept;
        _pack.add_tensor(need.role, tensors_of_kind.emplace_back(std::make_unique<WorkspaceTensor>(need)).get());
    }
    // Largest first, so that the large buffers of different functions coincide.
    std::ranges::sort(_borrowed, std::greater{}, [](const auto &tensor) { return tensor->own.wanted; });
    join_pool(queue);
}

BoundOperator::~BoundOperator() = default;

void BoundOperator::wait_for_builds() {
    for (const ClOperator::Step &step : _op->steps()) step.kernel->wait_for_build();
}

bool BoundOperator::share_packed(const BoundOperator &other) {
    const std::vector<ICLKernel *> packers = _op->packers(), others = other._op->packers();
    if (packers.empty()) return others.empty();
    const auto repeats = [](const ICLKernel *own, const ICLKernel *done) { return own->would_repeat(*done); };
    // Workspace that no packer writes may hold the state of one operator's runs.
    const auto serves = [&](const auto &own, const auto &filled) {
        return own->role == filled->role && own->own.wanted <= filled->own.allocated &&
               std::ranges::any_of(packers, [&](const ICLKernel *packer) { return packer->uses(own->role); });
    };
    if (!std::ranges::equal(packers, others, repeats) || !std::ranges::equal(_kept, other._kept, serves)) return false;
    for (size_t i = 0; i < packers.size(); ++i) packers[i]->share_results(*others[i]);
    for (size_t i = 0; i < _kept.size(); ++i) _kept[i]->own = other._kept[i]->own;
    return _is_packed = true;
}

void BoundOperator::prepare(cl::CommandQueue &queue) {
    if (std::exchange(_is_packed, false)) return;
    for (const auto &tensor : _kept) {
        if (tensor->own.buffer()) continue;
        WorkspaceBlob zeros = tensor->own;
        zeros.provide(queue, zeros.wanted);
        clear_blob(zeros, queue);
        tensor->own = zeros;
    }
    const auto turn = borrow(queue);
    _op->prepare(_pack, queue);
}

void BoundOperator::run(cl::CommandQueue &queue, uint64_t stamp) {
    const auto turn = borrow(queue);
    if (std::exchange(_unfinished, true))
        for (const auto &tensor : _kept)
            if (tensor->lifetime == Workspace::Lifetime::ZEROS) clear_blob(tensor->own, queue);
    for (const auto &tensor : _borrowed) stamp = std::max(stamp, tensor->blob->stamp);
    const bool as_before = std::exchange(_ran_with, 0) == stamp;
    _replay.run(queue, [&] {
        if (!as_before || !_op->repeat(queue)) _op->run(_pack, queue);
    });
    _ran_with = stamp;
    _unfinished = false;
}

void BoundOperator::join_pool(const cl::CommandQueue &queue) {
    if (_borrowed.empty()) return;
    _pool = _manager->pool(queue);
    _ran_with = 0;
    const std::scoped_lock turn(_pool->mutex);
    _pool->blobs.resize(std::max(_pool->blobs.size(), _borrowed.size()));
    for (size_t i = 0; i < _borrowed.size(); ++i) {
        WorkspaceBlob &blob = *(_borrowed[i]->blob = &_pool->blobs[i]);
        blob.wanted = std::max(blob.wanted, _borrowed[i]->own.wanted);
    }
}

std::unique_lock<std::mutex> BoundOperator::borrow(const cl::CommandQueue &queue) {
    if (_borrowed.empty()) return {};
    if (_pool->queue != queue) join_pool(queue);
    std::unique_lock turn(_pool->mutex);
    for (const auto &tensor : _borrowed) tensor->blob->provide(queue, tensor->own.wanted);
    return turn;
}

}  // namespace arm_like
