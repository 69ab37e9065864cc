// The matrix products of two run-time operands, and attention.
#include "arm_like/runtime/CL/functions/CLAttention.h"
#include "arm_like/runtime/CL/functions/CLGEMM.h"
#include "arm_like/runtime/CL/functions/CLMatMul.h"
#include "src/kernels/Requantization.h"
#include "src/operators/AttentionSelection.h"
#include "src/operators/MatMulSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

/// The view repeated up to a shape, which it must fit.
View repeated_to(const View &view, const TensorShape &shape, std::string_view name) {
    const View repeated = view.broadcast(shape);
    require(repeated.shape() == shape, "{} is {}, which cannot be repeated to the sizes {}", name, view.info.describe(),
            fmt::join(std::span(shape.begin(), shape.num_dimensions()), ", "));
    return repeated;
}

/// Axes 1 and 2 as one.
View with_planes_as_rows(const View &view) {
    const auto [rows, planes] = std::pair(view.axes[1], view.axes[2]);
    require(rows.size == 1 || planes.size == 1 || planes.step == rows.size * rows.step,
            "{} has gaps between its planes", view.info.describe());
    View merged = view;
    std::shift_left(merged.axes.begin() + 1, merged.axes.end(), 1);
    merged.axes[1] = {rows.size * planes.size, rows.size > 1 ? rows.step : planes.step};
    merged.axes.back() = {};
    return merged;
}

/// `planes` cuts the result's rows, unless it is zero.
MatMulProblem product_of(const View &a, const View &b, const TensorInfo *dst, const ActivationLayerInfo &activation,
                         bool fast_math, int planes = 0) {
    const bool quantized = is_data_type_quantized(a.info.data_type());
    require((quantized || a.info.data_type() == b.info.data_type()) && a.axes[0].size == b.axes[1].size,
            "{} and {} must have one type, and rows of the first as long as the columns of the second",
            a.info.describe(), b.info.describe());
    TensorShape shape(b.axes[0].size, a.axes[1].size);
    for (size_t d = 2; d < MAX_DIMS; ++d) shape.set(d, std::max(a.axes[d].size, b.axes[d].size));
    TensorShape stored = shape;
    if (planes != 0) {
        require(planes > 0 && shape[1] % planes == 0 && shape[MAX_DIMS - 1] == 1,
                "{} rows cannot be cut into {} planes", shape[1], planes);
        stored = {shape[0], shape[1] / planes, planes, shape[2], shape[3], shape[4]};
    }
    const TensorInfo like_a(stored, 1, a.info.data_type(), a.info.data_layout());
    const View result = quantized ? View(ACL_DST, resolve_quantized_destination(dst, like_a, a.info))
                                  : destination_view(dst, stored, a.info);
    MatMulProblem problem{.dst = planes != 0 ? with_planes_as_rows(result) : result,
                          .a = repeated_to(a, TensorShape(shape).set(0, a.axes[0].size), "the first operand"),
                          .b = repeated_to(b, TensorShape(shape).set(1, b.axes[1].size), "the second operand"),
                          .fast_math = fast_math};
    problem.epilogue = problem.epilogue.activated(activation);
    problem.check();
    return problem;
}

MatMulProblem checked_gemm(const TensorInfo *a, const TensorInfo *b, const TensorInfo *c, const TensorInfo *dst,
                           float alpha, float beta, const GEMMInfo &info) {
    require(!info.is_a_reshaped() && !info.is_b_reshaped(), "operands that are already reshaped are not supported");
    const View rows(ACL_SRC_0, require_float_tensor(a, "a"));
    MatMulProblem problem =
        product_of(info.reinterpret_input_as_3d() ? with_planes_as_rows(rows) : rows,
                   View(ACL_SRC_1, require_tensor(b, "b")), dst, {}, info.fast_math(), info.depth_output_gemm3d());
    const auto times = [](const Expression &x, float factor) {
        return factor == 1 ? x : x * Expression::constant(factor);
    };
    problem.epilogue = times(problem.epilogue, alpha);
    if (c && beta != 0) {
        problem.addend = repeated_to(View(ACL_SRC_2, require_float_tensor(c, "c")), problem.dst.shape(), "c");
        problem.epilogue = problem.epilogue + times(Expression::source(1, DataType::F32), beta);
    }
    problem.epilogue = problem.epilogue.activated(info.activation_info());
    return problem;
}

MatMulProblem checked_matmul(const TensorInfo *lhs, const TensorInfo *rhs, const TensorInfo *dst,
                             const MatMulInfo &info, const ActivationLayerInfo &activation, bool fast_math = false) {
    const auto operand = [](int role, const TensorInfo &tensor, bool transposes) {
        return View(role, tensor).permuted(std::array<size_t, 2>{transposes, !transposes});
    };
    return product_of(operand(ACL_SRC_0, require_real_tensor(lhs, "lhs"), info.adj_lhs()),
                      operand(ACL_SRC_1, require_tensor(rhs, "rhs"), info.adj_rhs()), dst, activation, fast_math);
}

AttentionProblem checked_attention(const TensorInfo *query, const TensorInfo *key, const TensorInfo *value,
                                   const TensorInfo *mask, const TensorInfo *dst, const AttentionInfo &info) {
    const TensorShape &shape = require_float_tensor(query, "query").tensor_shape();
    AttentionProblem problem{
        .dst = destination_view(dst, TensorShape(shape).set(0, require_tensor(value, "value").dimension(0)), *query),
        .query = View(ACL_SRC_0, *query),
        .key = View(ACL_SRC_1, require_tensor(key, "key")),
        .value = View(ACL_SRC_2, *value),
        .scale = info.scale.value_or(1 / std::sqrt(float(shape[0]))),
        .causal_offset = info.causal ? std::optional(info.causal_offset) : std::nullopt,
        .softcap = info.softcap};
    if (mask)
        problem.mask = repeated_to(View(ACL_SRC_3, require_tensor(mask, "mask")),
                                   TensorShape(shape).set(0, key->dimension(1)), "mask");
    problem.check();
    return problem;
}

}  // namespace

void CLGEMM::configure(const ICLTensor *a, const ICLTensor *b, const ICLTensor *c, ICLTensor *dst, float alpha,
                       float beta, const GEMMInfo &info) {
    const MatMulProblem problem = checked_gemm(info_of(a), info_of(b), info_of(c), info_of(dst), alpha, beta, info);
    adopt(select_matmul(problem, compile_context().facts()),
          layer_pack({a, b, problem.addend ? c : nullptr}, dst, problem.dst));
}

Status CLGEMM::validate(const TensorInfo *a, const TensorInfo *b, const TensorInfo *c, const TensorInfo *dst,
                        float alpha, float beta, const GEMMInfo &info) {
    return Status::of([&] { checked_gemm(a, b, c, dst, alpha, beta, info); });
}

void CLMatMul::configure(const ICLTensor *lhs, const ICLTensor *rhs, ICLTensor *dst, const MatMulInfo &info,
                         const GpuMatMulSettings &settings, const ActivationLayerInfo &activation) {
    const MatMulProblem problem =
        checked_matmul(info_of(lhs), info_of(rhs), info_of(dst), info, activation, settings.enable_fast_math);
    adopt(select_matmul(problem, compile_context().facts()), layer_pack({lhs, rhs}, dst, problem.dst));
}

Status CLMatMul::validate(const TensorInfo *lhs, const TensorInfo *rhs, const TensorInfo *dst, const MatMulInfo &info,
                          const ActivationLayerInfo &activation) {
    return Status::of([&] { checked_matmul(lhs, rhs, dst, info, activation); });
}

void CLAttention::configure(const ICLTensor *query, const ICLTensor *key, const ICLTensor *value, const ICLTensor *mask,
                            ICLTensor *dst, const AttentionInfo &info) {
    const AttentionProblem problem =
        checked_attention(info_of(query), info_of(key), info_of(value), info_of(mask), info_of(dst), info);
    adopt(select_attention(problem, compile_context().facts()),
          layer_pack({query, key, value, mask}, dst, problem.dst));
}

Status CLAttention::validate(const TensorInfo *query, const TensorInfo *key, const TensorInfo *value,
                             const TensorInfo *mask, const TensorInfo *dst, const AttentionInfo &info) {
    return Status::of([&] { checked_attention(query, key, value, mask, dst, info); });
}

}  // namespace arm_like
