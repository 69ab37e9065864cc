#pragma once

#include <optional>

#include "arm_like/function_info/ActivationLayerInfo.h"
#include "src/core/Geometry.h"
#include "src/kernels/BoxKernel.h"

namespace arm_like {

/// Two products on the mean of each image of `src`, whose results are gates; see layers/gate.cl. Tensors are NDHWC.
struct GateProblem {
    /// Rows of the parameters are padded to a multiple of this.
    static constexpr int64_t row_alignment = 8;

    static Volume volume(const TensorInfo &info) { return {info, DataLayout::NDHWC, "a tensor"}; }
    int64_t channels() const { return src.dimension(0); }
    int64_t gates() const { return dst.dimension(0); }
    int64_t hidden_pitch() const { return round_up(hidden, row_alignment); }
    int64_t gate_pitch() const { return round_up(gates(), row_alignment); }
    /// The weights and biases of both products, in role ACL_SRC_1.
    TensorInfo parameters() const {
        return TensorInfo::vector((channels() + 1) * hidden_pitch() + (hidden + 1) * gate_pitch(), src.data_type());
    }
    std::string describe() const;

    TensorInfo src;
    /// In role ACL_SRC_2, with src's type. dst is this times the gates; without it, dst is the gates, and may be F32.
    std::optional<TensorInfo> scaled;
    TensorInfo dst;
    int64_t hidden;  ///< The results of the first product
    ActivationLayerInfo inner_activation, activation;
};

/// What one work-group writes, and its size.
struct GateTile {
    int64_t gates, pixels, group;
};

/// How the work-items of a tile share the work.
struct GateLayout {
    /// A vector times a matrix.
    struct Product {
        Product(int64_t row_count, int64_t column_count, int64_t run_length, int64_t group, int64_t batch);

        int64_t rows, columns;
        int64_t run;     ///< The columns that a work-item loads at once
        int64_t slices;  ///< The work-items that share those columns' rows
    };

    GateLayout(const GateProblem &problem, const GateTile &tile, const DeviceFacts &facts);

    /// In role ACL_INT_0.
    TensorInfo scratch() const { return TensorInfo::matrix(groups, scratch_floats, DataType::F32); }

    /// How many loads a work-item has in flight while it multiplies, and while it scales.
    int64_t batch, scale_batch;
    Product mean, first, second;
    int64_t dst_run, shares, groups;
    int64_t exchanged_bytes;  ///< What the items of a work-group hand each other
    int64_t scratch_floats;   ///< Its room in global memory, or zero if it is in local memory
};

class GateKernel : public BoxKernel {
public:
    /// Only the whole window can run.
    void configure(const CLCompileContext &context, const GateProblem &problem, const GateTile &tile);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    GateProblem _problem{};
    GateTile _tile{};
    bool _has_scratch = false;
};

}  // namespace arm_like
