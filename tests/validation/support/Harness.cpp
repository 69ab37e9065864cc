#include "tests/validation/support/Harness.h"

#include <cstring>

#include "src/core/Text.h"

namespace arm_like::test {
namespace {

constexpr size_t guard_bytes = 512;
constexpr uint8_t poison_byte = 0xff;  // All ones is a NaN in both F16 and F32.

TensorInfo guarded_view(const TensorInfo &info, GuardedTensor::Fit fit) {
    const size_t gap = fit == GuardedTensor::Fit::RAGGED ? 1 : 0, offset = guard_bytes + gap * info.element_size();
    Strides strides;
    size_t stride = info.element_size();
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        strides.set(d, stride);
        stride *= info.dimension(d) + (d < info.num_dimensions() ? gap : 0);
    }
    TensorInfo view = info;
    view.init(info.tensor_shape(), 1, info.data_type(), strides, offset, offset + stride + guard_bytes);
    return view;
}

CLScheduler scheduler_with(const std::function<void(DeviceFacts &)> &edit) {
    const CLCompileContext &real = CLScheduler::get().compile_context();
    DeviceFacts facts = real.facts();
    edit(facts);
    CLScheduler scheduler;
    scheduler.init(CLCompileContext(real.context(), real.get_device(), facts));
    return scheduler;
}

}  // namespace

bool runs_on_cpu() { return CLKernelLibrary::get().get_device().getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU; }

GuardedTensor::GuardedTensor(const TensorInfo &info, const std::vector<float> &values, Fit fit)
    : GuardedTensor(std::make_unique<CLTensor>(TensorInfo::vector(guarded_view(info, fit).total_size(), DataType::U8)),
                    guarded_view(info, fit)) {
    poison();
    if (!values.empty()) write_tensor(*this, values);
}

GuardedTensor::GuardedTensor(std::unique_ptr<CLTensor> memory, const TensorInfo &view)
    : CLSubTensor(memory.get(), view), _memory(std::move(memory)) {}

void GuardedTensor::poison() {
    map();
    std::memset(buffer(), poison_byte, info()->total_size());
    unmap();
}

std::vector<float> GuardedTensor::read() {
    map();
    std::vector<uint8_t> bytes(buffer(), buffer() + info()->total_size());
    const Window all(info()->tensor_shape());
    Iterator element(this, all);
    const auto erase = [&](const Coordinates &) {
        std::memset(&bytes[element.offset()], poison_byte, info()->element_size());
    };
    execute_window_loop(all, erase, element);
    unmap();
    CHECK_MESSAGE(std::ranges::count(bytes, poison_byte) == bytes.size(), "a guard band was written");
    return read_tensor(*this);
}

TensorInfo info_for(const reference::Shape &shape, DataType type, bool volumetric) {
    const auto [d, h, w] = shape.size;
    if (volumetric || d != 1)
        return shape.channels_last ? TensorInfo::ndhwc(shape.batch, d, h, w, shape.channels, type)
                                   : TensorInfo::ncdhw(shape.batch, shape.channels, d, h, w, type);
    return shape.channels_last ? TensorInfo::nhwc(shape.batch, h, w, shape.channels, type)
                               : TensorInfo::nchw(shape.batch, shape.channels, h, w, type);
}

double relative_error(const std::vector<float> &actual, const std::function<double(size_t)> &expected) {
    reference::ErrorMeter meter;
    for (size_t i = 0; i < actual.size(); ++i) meter.add(actual[i], expected(i));
    return meter.relative();
}

double tolerance_for(DataType type) {
    return type == DataType::F16 ? reference::reduced_tolerance : reference::f32_tolerance;
}

PretendDevice::PretendDevice(const std::function<void(DeviceFacts &)> &edit)
    : _scheduler(scheduler_with(edit)), _scope(_scheduler) {}

bool try_candidate_with(CLFunction &function, std::initializer_list<std::string> words) {
    for (const CandidateInfo &candidate : function.candidates()) {
        if (!std::ranges::all_of(words, [&](const auto &word) { return contains(candidate.name, word); })) continue;
        function.use_candidate(candidate.name);
        return true;
    }
    return false;
}

void allow_local_memory(DeviceFacts &facts) {
    if (!facts.is_mobile()) return;
    const cl::Device &device = CLKernelLibrary::get().get_device();
    facts.target = GPUTarget::AMD;
    facts.local_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
    facts.max_work_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
}

DeviceFacts h100_facts() { return profile_facts("h100"); }

PretendDevice standing_in_for(const std::string &profile) {
    return PretendDevice([&](DeviceFacts &facts) { facts = with_profile(facts, profile); });
}

DeviceFacts phone_facts(const std::string &profile) {
    DeviceFacts facts = h100_facts();
    facts.compute_units = 4, facts.image_pitch = 1, facts.native_half = true;
    return with_profile(facts, profile);
}

}  // namespace arm_like::test
