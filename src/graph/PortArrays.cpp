#include "src/graph/PortArrays.h"

#include "arm_like/runtime/CL/CLTensor.h"
#include "arm_like/runtime/CL/CLTransfer.h"

namespace arm_like::graph {
namespace {

/// A state that is fed back takes turns between two buffers, and the caller may hold one more.
constexpr size_t most_slots = 3;
/// Less is copied in the time that the events would take.
constexpr size_t least_overlapped = 128 << 10;

}  // namespace

PortArrays::Slot &PortArrays::free_slot(const TensorDescriptor &port, CLScheduler &scheduler) {
    // Sizes that creep up, as crops do, would otherwise take a new buffer each.
    if (port.info().total_size() > _capacity && !_slots.empty())
        _capacity = std::min(_capacity + _capacity / 4, scheduler.facts().max_allocation);
    reserve(port);
    std::erase_if(_slots, [&](const Slot &slot) { return slot.bytes < port.info().total_size(); });
    const auto is_unheld = [](const Slot &slot) { return slot.buffer.use_count() == 1; };
    // The same buffer as last time costs least: the launches stay as they were.
    for (auto slot = _slots.rbegin(); slot != _slots.rend(); ++slot)
        if (is_unheld(*slot) &&
            (!slot->read() || slot->read.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE))
            return *slot;
    if (std::ranges::count_if(_slots, is_unheld) > 1) return *std::ranges::find_if(_slots, is_unheld);
    if (_slots.size() == most_slots) _slots.pop_front();
    return _slots.emplace_back(
        Slot{DeviceArray::allocate({int64_t(_capacity)}, DataType::U8, scheduler).buffer, _capacity});
}

DeviceArray PortArrays::unused(const TensorDescriptor &port, CLScheduler &scheduler) {
    return {port.dimensions(), port.data_type(),
            port.packed_element_count() > 0 ? free_slot(port, scheduler).buffer : nullptr, 0, scheduler.queue()};
}

DeviceArray PortArrays::upload(const TensorDescriptor &port, const Array &elements, CLScheduler &scheduler,
                               CLScheduler *courier) {
    DeviceArray array = unused(port, scheduler);
    if (!array.buffer) return array;
    const auto slot = std::ranges::find(_slots, array.buffer, &Slot::buffer);
    std::rotate(slot, slot + 1, _slots.end());
    _awaits_mark = courier && _slots.back().bytes >= least_overlapped;
    if (!_awaits_mark) {
        array.write(elements, scheduler);
        return array;
    }

    if (const cl::Event &read = _slots.back().read; read()) check_cl(read.wait(), "waiting for an earlier run");
    if (!courier->is_initialised()) courier->init(scheduler.compile_context());
    array.write(elements, *courier);
    courier->sync();
    return array;
}

void PortArrays::mark_read(CLScheduler &scheduler) {
    if (!std::exchange(_awaits_mark, false)) return;
    _slots.back().read = scheduler.enqueue_sync_event();
    check_cl(scheduler.queue().flush(), "flushing the queue");
}

}  // namespace arm_like::graph
