#include "arm_like/kernels/ClConvKernel.h"

#include <bit>

#include "src/core/Arithmetic.h"
#include "src/kernels/conv/ConvPlan.h"

namespace arm_like::opencl::kernels {
namespace {

cl_int8 pixel_and_channel(const Axes &at) {
    return {{cl_int(at.space[0]), cl_int(at.space[1]), cl_int(at.space[2]), cl_int(at.batch), cl_int(at.channel)}};
}

ClPackWeightsKernel::Image make_weights_image(const CLCompileContext &context, const ConvPlan &plan) {
    cl_int code = CL_SUCCESS;
    const auto allocate = [&](size_t bytes) {
        cl::Buffer buffer(context.context(), CL_MEM_READ_WRITE, bytes, nullptr, &code);
        check_cl(code, "allocating memory for the weights' image");
        return buffer;
    };
    ClPackWeightsKernel::Image image;
    if (context.observer()) return image;  // The device of a dry run may have no such images.
    if (plan.keeps_bias()) image.bias = allocate(plan.kept().info.total_size());

    // A texel is 16 bytes of weights as they are, whatever their type.
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
    const auto [width, height] = plan.image_size;
    cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    if (context.facts().image_pitch > 0) {
        shape.image_row_pitch = 16 * width;
        image.viewed = allocate(shape.image_row_pitch * height);
        shape.buffer = image.viewed();
    }
    const cl_mem_flags access = image.viewed() ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    image.texels = cl::Image2D(clCreateImage(context.context()(), access, &format, &shape, nullptr, &code));
    check_cl(code, "creating an image for the weights");
    return image;
}

cl::Buffer upload_scales(const CLCompileContext &context, std::vector<float> scales) {
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(context.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, scales.size() * sizeof(float),
                      scales.data(), &code);
    check_cl(code, "allocating memory for the filters' scales");
    return buffer;
}

}  // namespace

void ClPackWeightsKernel::configure(const CLCompileContext &compile_context, const ConvPlan &plan) {
    _plan = std::make_shared<ConvPlan>(plan);
    _image.reset();
    build(compile_context, plan.file, "pack_weights", plan.all_options(), Window());
    expect(plan.problem.weights.role, &plan.problem.weights.info);
    if (plan.weights == WeightSource::PACKED) {
        const TensorInfo kept = plan.kept().info;
        expect(plan.role(ConvPlan::PACKED_WEIGHTS), &kept);
    }
    if (const std::optional<ConvTensor> &bias = plan.problem.bias) expect(bias->role, &bias->info);
    _pack_bias = plan.keeps_bias() ? CLEntryPoint(program(), "pack_bias") : CLEntryPoint();
    _scales = {};
}

const ClPackWeightsKernel::Image &ClPackWeightsKernel::image() {
    if (!_image) _image = make_weights_image(_context, *_plan);
    return *_image;
}

void ClPackWeightsKernel::wait_for_build() {
    ICLKernel::wait_for_build();
    if (_plan->weights == WeightSource::IMAGE) image();
}

void ClPackWeightsKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    const ConvProblem &p = _plan->problem;
    const bool in_image = _plan->weights == WeightSource::IMAGE;
    const TensorArgument weights = p.weights.shifted(argument(tensors, p.weights.role));
    const TensorArgument packed = argument(tensors, _plan->role(ConvPlan::PACKED_WEIGHTS));
    if (_pack_bias) {
        const TensorArgument bias = p.bias ? p.bias->shifted(argument(tensors, p.bias->role)) : TensorArgument{};
        const cl_mem kept = in_image ? image().bias() : packed.buffer;
        if (p.is_quantized() && !_scales()) _scales = upload_scales(_context, p.scales());
        p.is_quantized() ? _pack_bias(bias, kept, weights, _scales()) : _pack_bias(bias, kept);
        launch_items(queue, _pack_bias, _plan->borders() * p.dst.size.channel);
    }
    if (!in_image)
        _main(weights, packed);
    else if (image().viewed())
        _main(weights, TensorArgument{image().viewed()});
    else
        _main(weights, image().texels);
    launch_items(queue, _main, _plan->packing_items);
}

void ClConvKernel::configure(const CLCompileContext &compile_context, const ConvPlan &plan,
                             ClPackWeightsKernel *packer) {
    const ConvProblem &p = plan.problem;
    _plan = packer ? packer->plan() : std::make_shared<ConvPlan>(plan);
    build(compile_context, packer ? packer->program() : compile_context.program(plan.file, plan.all_options()),
          plan.function, p.window());
    _finish = _windowed = _windowed_finish = {};
    if (plan.second_launch) _finish = {program(), "finish_splits"};
    set_pixels(0, p.pixels());
    _is_repeatable = !p.blend && (packer || plan.weights != WeightSource::IMAGE);

    _own_packer.reset();
    _packer = packer;
    if (plan.weights == WeightSource::IMAGE && !packer) {
        _own_packer = std::make_unique<ClPackWeightsKernel>();
        _own_packer->configure(compile_context, plan);
        _packer = _own_packer.get();
    }

    if (plan.addressing != Addressing::MATRIX) expect(p.source().role, &p.source().info);
    if (p.factors) expect(p.factors->role, &p.factors->info);
    if (plan.addressing == Addressing::TABLE) {
        const TensorInfo table = p.table_info();
        expect(plan.role(ConvPlan::TABLE), &table);
    }
    if (plan.weights == WeightSource::RAW) expect(p.weights.role, &p.weights.info);
    if (p.bias && plan.weights == WeightSource::RAW) expect(p.bias->role, &p.bias->info);
    if (p.residual) expect(p.residual->role, &p.residual->info);
    expect(p.dst.role, &p.dst.info);
}

void ClConvKernel::set_pixels(int64_t first, int64_t count) {
    _first_pixel = first;
    _first_tile = first / _plan->tile_pixels;
    _end_tile = _plan->box ? _plan->tiles() : ceil_div(first + count, _plan->tile_pixels);
}

void ClConvKernel::wait_for_build() {
    ICLKernel::wait_for_build();
    if (_finish) _finish.kernel();
    if (_own_packer) _own_packer->wait_for_build();
}

void ClConvKernel::enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) {
    const ConvPlan &plan = *_plan;
    const ConvProblem &p = plan.problem;
    if (_own_packer) {
        ITensorPack pack = tensors;
        _own_packer->run_op(pack, _own_packer->window(), queue);
    }

    const bool whole = window == this->window();
    int64_t first_tile = _first_tile, end_tile = _end_tile;
    std::array<Axes, 2> bounds;
    if (!whole) {
        bounds = window_bounds(window, p.layout);
        const auto &[x, y, z] = bounds[1].space;
        first_tile = std::max(first_tile, plan.tile_of(bounds[0]));
        end_tile = std::min(end_tile, plan.tile_of({{x - 1, y - 1, z - 1}, 0, bounds[1].batch - 1}) + 1);
        if (first_tile >= end_tile) return;
        if (!_windowed) {
            const auto program = _context.program(
                plan.file, plan.all_options().define("WINDOWED", true).define("MORE_PARAMETERS", true));
            _windowed = {program, plan.function};
            _windowed_finish = {program, "finish_splits"};
        }
    }

    const auto workspace = [&](ConvPlan::Role role) { return argument(tensors, plan.role(role)); };
    const auto user = [&](const ConvTensor &tensor) { return tensor.shifted(argument(tensors, tensor.role)); };
    const TensorArgument src = plan.addressing == Addressing::MATRIX ? workspace(ConvPlan::MATRIX) : user(p.source());
    const TensorArgument weights = plan.weights == WeightSource::RAW     ? user(p.weights)
                                   : plan.weights == WeightSource::IMAGE ? TensorArgument{_packer->image().bias()}
                                                                         : workspace(ConvPlan::PACKED_WEIGHTS);
    const TensorArgument bias = p.bias && plan.weights == WeightSource::RAW ? user(*p.bias) : TensorArgument{};
    const TensorArgument residual = p.residual ? user(*p.residual) : TensorArgument{};
    const TensorArgument table = workspace(ConvPlan::TABLE), dst = user(p.dst);
    const auto blend = std::bit_cast<cl_ulong>(p.blend ? *p.blend : std::array{1.F, 1.F});
    const cl_ulong8 numbers{{src.offset, weights.offset, dst.offset, residual.offset, blend, cl_ulong(first_tile),
                             cl_ulong(end_tile - first_tile), cl_ulong(_first_pixel)}};
    const cl_mem src_buffer = p.depthwise ? src.buffer : src.beside(dst).buffer;  // See register_separable.cl
    const auto bind = [&](CLEntryPoint &function, const auto &...extra) -> CLEntryPoint & {
        if (whole && !plan.has_more_parameters())
            return function(src_buffer, weights.buffer, dst.buffer, numbers, extra...);
        return function(src_buffer, weights.buffer, dst.buffer, numbers, bias.buffer, residual.beside(dst).buffer,
                        table.buffer, workspace(ConvPlan::PARTIALS).buffer, cl_ulong2{{bias.offset, table.offset}},
                        std::array{pixel_and_channel(bounds[0]), pixel_and_channel(bounds[1])}, extra...);
    };
    CLEntryPoint &main = whole ? _main : _windowed;
    const auto bind_main = [&](const auto &...factors) {
        plan.weights == WeightSource::IMAGE ? bind(main, factors..., _packer->image().texels) : bind(main, factors...);
    };
    p.factors ? bind_main(user(*p.factors)) : bind_main();

    const int64_t jobs = (end_tile - first_tile) * plan.columns;
    if (plan.group_size == 0) return launch_items(queue, main, jobs);
    launch_groups(queue, main, std::min(ceil_div(jobs, plan.group_jobs), plan.max_groups), plan.group_size);
    if (plan.second_launch)
        launch_groups(queue, bind(whole ? _finish : _windowed_finish), jobs / plan.splits, plan.group_size);
}

}  // namespace arm_like::opencl::kernels
