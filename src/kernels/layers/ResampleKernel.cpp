#include "src/kernels/layers/ResampleKernel.h"

#include <numeric>

#include "src/core/CL/RunTimeSizes.h"
#include "src/kernels/layers/ViewDefines.h"

namespace arm_like {

void ResampleKernel::configure(const CLCompileContext &context, const Resampling &resampling) {
    _resampling = resampling;
    for (Resampling::Axis &axis : _resampling.axes) {
        const int64_t common = std::gcd(axis.divisor, std::gcd(axis.scale, axis.shift));
        axis = {axis.scale / common, axis.shift / common, axis.divisor / common, axis.linear && axis.divisor > common};
    }
    specialise(context, resampling.dst.shape());
    expect(resampling.dst.role, &resampling.dst.info);
    expect(resampling.src.role, &resampling.src.info);
}

BoxKernel::Launch ResampleKernel::plan(const Window &box) const {
    const View dst = _resampling.dst.within(box), &src = _resampling.src;
    const auto size = RunTimeSizes::in_token;
    std::vector<std::string> axes;
    int64_t corners = 1, furthest = 0;
    for (size_t d = 0; d < std::max(src.info.num_dimensions(), dst.info.num_dimensions()); ++d) {
        const Resampling::Axis &axis = _resampling.axes[d];
        axes.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}}}", size(src.axes[d].size), box[d].start(),
                                   size(dst.axes[d].size), size(src.axes[d].step), size(axis.scale), size(axis.shift),
                                   size(axis.divisor), axis.linear ? corners : 0));
        corners *= axis.linear ? 2 : 1;
        furthest = std::max(furthest, box[d].end() * axis.scale + std::abs(axis.shift) + axis.divisor);
    }

    const int64_t run = dst.width(std::gcd(16 / dst.info.element_size(), dst.elements()));
    const int64_t row = std::gcd(run, dst.axes[0].size);
    // Along a row that is only shifted, neighbouring outputs come from neighbouring inputs, or all from the constant.
    const Resampling::Axis &inner = _resampling.axes[0];
    const bool unchanged = inner.shift == 0 && src.axes[0].size == _resampling.dst.axes[0].size;
    const bool shifted =
        inner.scale == 1 && inner.divisor == 1 && (unchanged || _resampling.border == Border::CONSTANT);
    const int64_t width = shifted ? src.width_along(0, std::gcd(row, std::gcd(inner.shift, box[0].start()))) : 1;

    const bool converts = requantizes(src.info, dst.info);
    const UniformQuantizationInfo from = src.info.quantization_info().uniform(),
                                  to = dst.info.quantization_info().uniform();
    const float gain = converts ? from.scale / to.scale : 1;

    CLBuildOptions options;
    options.define("REQUANTIZES", converts).define("GAIN", gain);
    options.define("SHIFT", converts ? float(to.offset) - float(from.offset) * gain : 0);
    define_views(options, src.info.data_type(), {dst.span(), src.span()});
    options.define_token("position_t", furthest < INT32_MAX ? "int" : "long")
        .define_token("AXES", fmt::format("{{{}}}", fmt::join(axes, ", ")))
        .define_token("DST", dst.initialiser(run))
        .define("RANK", axes.size())
        .define("ELEMENTS", dst.elements())
        .define("CORNERS", corners)
        .define("BORDER", static_cast<int>(_resampling.border))
        .define("FILL", _resampling.fill)
        .define("RUN", run)
        .define("ROW", row)
        .define("WIDTH", width);
    return {"layers/resample.cl", "resample", options, dst.elements() / run};
}

void ResampleKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const {
    function(_resampling.dst.argument(tensors, box), _resampling.src.argument(tensors));
}

}  // namespace arm_like
