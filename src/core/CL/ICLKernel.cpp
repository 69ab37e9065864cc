#include "arm_like/core/CL/ICLKernel.h"

#include <bit>

#include "src/core/Arithmetic.h"
#include "src/core/CL/ProgramSource.h"
#include "src/core/CL/Replay.h"
#include "src/core/CL/WriteWatch.h"

namespace arm_like {
namespace {

size_t extent_of(const cl::NDRange &range, size_t axis) { return axis < range.dimensions() ? range.get()[axis] : 1; }

/// Fills a work-group of up to `budget` items from the fastest axis on, without much overhang on a short axis.
cl::NDRange default_local_size(const cl::NDRange &items, size_t budget) {
    std::array<size_t, 3> local{};
    for (size_t axis = 0; axis < 3; ++axis) {
        local[axis] = std::min({std::bit_ceil(extent_of(items, axis)), budget, axis == 2 ? size_t{64} : budget});
        budget /= local[axis];
    }
    return {local[0], local[1], local[2]};
}

}  // namespace

void ICLKernel::run_op(ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) {
    _launched.clear();
    _can_repeat = false;
    require(bool(_main), "the kernel is not configured: call configure() first");
    for (const auto &[role, info] : _expected) {
        const auto *tensor = dynamic_cast<const ICLTensor *>(tensors.get_const_tensor(role));
        require(tensor != nullptr, "kernel {} needs an OpenCL tensor in role {} of its pack", _main.name(), role);
        require(tensor->cl_buffer()() != nullptr, "the tensor in role {} of kernel {} has no memory: allocate it first",
                role, _main.name());
        const TensorInfo &given = *tensor->info();
        if (given.tensor_shape() != info.tensor_shape() || given.data_type() != info.data_type() ||
            given.strides_in_bytes() != info.strides_in_bytes() ||
            (given.offset_first_element_in_bytes() - info.offset_first_element_in_bytes()) % 16 != 0)
            throw Error(
                fmt::format("kernel {} was configured for {} in role {}, but {} differs in shape, type, "
                            "strides or alignment",
                            _main.name(), info.describe(), role, given.describe()));
    }
    if (&window != &_window) {
        window.validate_within(_window);
        if (window.num_iterations_total() == 0) return;
    }
    _memory_stamp = 0;
    _written.clear();
    for (const ITensorPack::PackElement &element : tensors) {
        _memory_stamp = std::max(_memory_stamp, element.ctensor->memory_stamp());
        if (!is_destination_role(element.id)) continue;
        const auto *dst = dynamic_cast<const ICLTensor *>(element.ctensor);
        if (dst && dst->cl_buffer()()) WriteWatch::report(_written.emplace_back(dst->cl_buffer(), *dst->info()));
    }
    enqueue(tensors, window, queue);
    _can_repeat = _is_repeatable && &window == &_window && !_context.observer();
}

void ICLKernel::repeat(const cl::CommandQueue &queue) const {
    require(_can_repeat, "kernel {} has no run to repeat", _main.name());
    for (const MemoryRange &range : _written) WriteWatch::report(range);
    for (const CLLaunch *last : _launched) Replay::launch(*last, queue);
}

void ICLKernel::wait_for_build() { _main.kernel(); }

bool ICLKernel::uses(int role) const {
    return std::ranges::count(_expected, role, &decltype(_expected)::value_type::first) > 0;
}

bool ICLKernel::would_repeat(const ICLKernel &other) const {
    return program().has_code_of(other.program()) && _main.name() == other._main.name() && _window == other._window &&
           !other._has_read_sizes;
}

void ICLKernel::set_lws_hint(const cl::NDRange &lws_hint, cl_int wbsm_hint) {
    _lws_hint = lws_hint;
    _wbsm_hint = wbsm_hint;
}

void ICLKernel::build(const CLCompileContext &context, const std::string &file, const std::string &function,
                      const CLBuildOptions &options, const Window &window) {
    build(context, context.program(file, options), function, window);
}

void ICLKernel::build(const CLCompileContext &context, const CLProgram &program, const std::string &function,
                      const Window &window) {
    _context = context;
    _main = CLEntryPoint(program, function);
    _window = window;
    _expected.clear();
    _expected.reserve(4);
    _can_repeat = false;
    if (_target == GPUTarget::UNKNOWN) _target = context.facts().target;

    std::array<int64_t, MAX_DIMS> ends{};
    for (size_t d = 0; d < MAX_DIMS; ++d) ends[d] = window[d].end();
    _config_id = fmt::format("{}_{}_{:016x}", function, fmt::join(ends, "_"), program.hash());
}

void ICLKernel::expect(int role, const TensorInfo *info) {
    if (info) _expected.emplace_back(role, *info);
}

TensorArgument ICLKernel::argument(const ITensorPack &tensors, int role) {
    const auto *tensor = static_cast<const ICLTensor *>(tensors.get_const_tensor(role));
    if (!tensor) return {};
    return {tensor->cl_buffer()(), tensor->info()->offset_first_element_in_bytes() / tensor->info()->element_size()};
}

void ICLKernel::launch_groups(cl::CommandQueue &queue, CLEntryPoint &function, const cl::NDRange &groups,
                              size_t group_size) {
    launch(queue, function, {extent_of(groups, 0) * group_size, extent_of(groups, 1), extent_of(groups, 2)},
           {group_size, 1, 1});
}

void ICLKernel::launch_items(cl::CommandQueue &queue, CLEntryPoint &function, const cl::NDRange &items) {
    if (const size_t fixed = fixed_item_group(_context.facts()); fixed > 0 && items.dimensions() == 1)
        return launch_groups(queue, function, ceil_div(items.get()[0], fixed), fixed);
    const size_t limit = _context.observer() ? _context.facts().max_work_group : function.max_work_group();
    const size_t hinted = extent_of(_lws_hint, 0) * extent_of(_lws_hint, 1) * extent_of(_lws_hint, 2);
    bool usable = _lws_hint.dimensions() > 0 && hinted > 0 && hinted <= limit && extent_of(_lws_hint, 2) <= 64;
    // The function does not look at an axis that it did not ask for, so items along it would repeat the work.
    for (size_t axis = items.dimensions(); axis < 3; ++axis) usable &= extent_of(_lws_hint, axis) == 1;
    const size_t budget = std::bit_floor(std::min<size_t>(limit, 128));
    // PoCL compiles again for each local size, so a program for many sizes keeps to one.
    const bool is_for_many = !function.program().sizes().empty();
    const cl::NDRange local = usable ? _lws_hint : default_local_size(is_for_many ? budget : items, budget);

    std::array<size_t, 3> group{}, global{};
    for (size_t axis = 0; axis < 3; ++axis) {
        group[axis] = axis < items.dimensions() ? extent_of(local, axis) : 1;
        global[axis] = round_up(extent_of(items, axis), group[axis]);
    }
    _free_range = items;
    launch(queue, function, global, group);
}

void ICLKernel::launch(cl::CommandQueue &queue, CLEntryPoint &function, const std::array<size_t, 3> &global,
                       const std::array<size_t, 3> &local) {
    if (const auto &observe = _context.observer()) return observe({function.program(), function.name(), global, local});
    const DeviceFacts &facts = _context.facts();
    CLLaunch &next = function.launch();
    const std::string &sizes = function.program().sizes();
    if (!sizes.empty() && next.settings.parameters.size() < next.kernel->parameters) {
        next.settings.parameters.insert(next.settings.parameters.begin(), {uint32_t(sizes.size()), false});
        next.settings.values.insert(0, sizes);
        _has_read_sizes = true;
    }
    next.settings.memory_stamp = _memory_stamp;
    next.settings.wbsm = facts.batch_size_modifier ? _wbsm_hint : 0;
    next.global = global;
    next.local = local;
    next.needs_flush = facts.target != GPUTarget::NVIDIA;
    using enum CLLaunch::Linking;
    next.linking = _groups_wait ? NEVER : facts.is_linked ? INTENDED : IF_IT_FITS;
    Replay::launch(next, queue);
    if (_is_repeatable) _launched.push_back(&next);
}

}  // namespace arm_like
