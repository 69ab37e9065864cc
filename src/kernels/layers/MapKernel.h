#pragma once

#include "arm_like/function_info/ActivationLayerInfo.h"
#include "src/kernels/BoxKernel.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// One pass that makes each element of `dst` from the same element of each source.
struct Mapping {
    /// A function of layers/map.cl, without "map_".
    std::string operation = "copy";
    View dst;
    std::array<View, 5> sources;
    ActivationLayerInfo activation{};
    float parameter = 0;

    std::string describe() const;
};

class MapKernel : public BoxKernel {
public:
    /// The views have one shape, or at least one length; then only the whole window can run.
    void configure(const CLCompileContext &context, const Mapping &mapping);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    Mapping _mapping;
};

/// A copy through local memory, for tensors that are contiguous along different axes.
class TransposeKernel : public BoxKernel {
public:
    static bool suits(const Mapping &mapping);
    void configure(const CLCompileContext &context, const Mapping &copy);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    View _dst, _src;
};

}  // namespace arm_like
