#include "src/kernels/conv/SeparableKernel.h"

#include "src/kernels/Defines.h"

namespace arm_like {

void SeparableKernel::configure(const CLCompileContext &context, const SeparableProblem &problem,
                                const SeparableTile &tile) {
    _problem = problem;
    _tile = tile;
    const ConvProblem &pointwise = problem.pointwise;
    specialise(context, pointwise.dst.info.tensor_shape());
    const TensorInfo parameters = problem.parameters();
    expect(ACL_SRC_0, &problem.depthwise.src.info);
    expect(ACL_SRC_1, &parameters);
    expect(ACL_SRC_3, pointwise.residual ? &pointwise.residual->info : nullptr);
    expect(ACL_DST, &pointwise.dst.info);
}

BoxKernel::Launch SeparableKernel::plan(const Window &box) const {
    const auto &[depthwise, pointwise] = _problem;
    require(box == Window(pointwise.dst.info.tensor_shape()), "a separable convolution runs only its whole window");
    CLBuildOptions options;
    define_elements(options, depthwise.src.type, {depthwise.padded_span(), pointwise.dst.span()});
    define_volume(options, "SRC", depthwise.src);
    define_volume(options, "DST", pointwise.dst);
    define_axes(options, "WEIGHT_STEP", depthwise.weights.stride);
    define_geometry(options, depthwise.geometry);
    define_xyz(options, "SHUFFLE", pointwise.shuffle);
    define_activation(options, depthwise.activation, "INNER_ACTIVATION");
    define_epilogue(options, pointwise.epilogue(), pointwise.residual.has_value(), false);
    options.define("GROUPS", 1)
        .define("MERGED", 1)
        .define("SRC_PIXEL_STEP", 0)
        .define("DST_PIXEL_STEP", 0)
        .define("FILTER_PITCH", _problem.filter_pitch())
        .define("RUN", depthwise.src.channel_run())
        .define("TILE_PIXELS", _tile.pixels)
        .define("TILE_FILTERS", _tile.filters)
        .define("ROWS", _tile.rows)
        .define("SLICES", _tile.slices(_problem))
        .define("PITCH", SeparableTile::pitch(_problem))
        .define("EARLY", _tile.early)
        .define("GROUP", _tile.group);
    return {"conv/separable.cl", "separable", options, _tile.groups(_problem) * _tile.group, _tile.group};
}

void SeparableKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    const TensorArgument dst = argument(tensors, ACL_DST);
    function(argument(tensors, ACL_SRC_0).beside(dst), argument(tensors, ACL_SRC_1),
             argument(tensors, ACL_SRC_3).beside(dst), dst);
}

}  // namespace arm_like
