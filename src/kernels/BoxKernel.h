#pragma once

#include <bit>
#include <map>

#include "arm_like/core/CL/ICLKernel.h"
#include "src/core/Arithmetic.h"

namespace arm_like {

/// The largest power of two, up to `wanted`, for a work-group whose items each take this much local memory.
inline int64_t fitting_group_size(const DeviceFacts &facts, size_t wanted, size_t local_bytes = 0) {
    if (local_bytes > 0) wanted = std::min(wanted, facts.local_bytes / local_bytes);
    return std::bit_floor(std::clamp<size_t>(wanted, 1, facts.max_work_group));
}

/// A kernel whose program is specialised for the box that it computes, so that the whole window pays nothing for the
/// existence of smaller ones. The first run of a smaller window may build another program.
class BoxKernel : public ICLKernel {
protected:
    /// A one-dimensional launch. The function must ignore work-items beyond `items`.
    struct Launch {
        /// The embedded file, and the function in it.
        std::string file, function;
        CLBuildOptions options;
        int64_t items = 0;
        /// The work-group size that the function requires, or zero for any.
        int64_t group_size = 0;
    };

    /// Plans the whole of `shape` and starts to build it.
    void specialise(const CLCompileContext &context, const TensorShape &shape) {
        _context = context;
        _is_repeatable = true;
        _parts.clear();
        _whole = plan(Window(shape));
        build(context, _whole.file, _whole.function, _whole.options, Window(shape));
    }

private:
    virtual Launch plan(const Window &box) const = 0;
    virtual void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const = 0;

    void enqueue(const ITensorPack &tensors, const Window &box, cl::CommandQueue &queue) final {
        const auto start = [&](CLEntryPoint &function, const Launch &launch) {
            bind(function, tensors, box);
            if (launch.group_size == 0) return launch_items(queue, function, cl::NDRange(launch.items));
            launch_groups(queue, function, cl::NDRange(ceil_div(launch.items, launch.group_size)), launch.group_size);
        };
        if (box == window()) return start(_main, _whole);
        const Launch part = plan(box);
        const auto key = part.file + part.options.text();
        CLEntryPoint &function = _parts[key];
        if (!function) function = {_context.program(part.file, part.options), part.function};
        start(function, part);
    }

    Launch _whole;
    std::map<std::string, CLEntryPoint> _parts;  ///< Those of the smaller windows so far, by their programs
};

}  // namespace arm_like
