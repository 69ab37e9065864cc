#pragma once

#include <optional>

#include "src/kernels/BoxKernel.h"
#include "src/kernels/layers/Expression.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// One pass that makes each element of `dst` from the same element of each source.
struct Mapping {
    /// The first source as it is, or requantised if both tensors are quantised, but differently.
    static Expression copy_of(const TensorInfo &src, const TensorInfo &dst);

    /// Whether each result stands for the same number as the first source, as far as its type allows.
    bool only_moves() const;
    /// Whether the elements keep their type and their bits.
    bool is_copy() const;
    std::string describe() const;

    View dst;
    std::vector<View> sources;
    /// The views' types say how elements are stored, so either may be F16 where the expression has F32, or the reverse.
    Expression expression = copy_of(sources.at(0).info, dst.info);
    /// For describe(), in place of the expression's.
    std::string name;
};

class MapKernel : public BoxKernel {
public:
    /// The views have one shape, or at least one length; then only the whole window can run.
    void configure(const CLCompileContext &context, const Mapping &mapping);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    std::optional<Mapping> _mapping;
};

/// A map of one source through local memory, for tensors that are contiguous along different axes.
class TransposeKernel : public BoxKernel {
public:
    static bool suits(const Mapping &mapping);
    void configure(const CLCompileContext &context, const Mapping &mapping);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    std::optional<Mapping> _mapping;
    View _dst, _src;
};

}  // namespace arm_like
