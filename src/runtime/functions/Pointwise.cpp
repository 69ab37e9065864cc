// The layers that compare or choose elements, or apply a function to each.
#include "arm_like/runtime/CL/functions/CLComparison.h"
#include "arm_like/runtime/CL/functions/CLDepthConvertLayer.h"
#include "arm_like/runtime/CL/functions/CLElementwiseUnaryLayer.h"
#include "arm_like/runtime/CL/functions/CLFill.h"
#include "arm_like/runtime/CL/functions/CLPReluLayer.h"
#include "arm_like/runtime/CL/functions/CLSelect.h"
#include "src/operators/MapSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

Mapping prelu_mapping(const TensorInfo *src, const TensorInfo *alpha, const TensorInfo *dst) {
    const auto [values, slopes, results] =
        broadcast_views(src, alpha, dst, require_real_tensor(src, "src").data_type());
    const Expression x = Expression::real_source(0, *src),
                     slope = Expression::real_source(1, require_real_tensor(alpha, "alpha"));
    const Expression is_positive(Operation::LESS, {Expression::constant(0), x});
    return {results,
            {values, slopes},
            Expression(Operation::SELECT, {is_positive, x, x * slope}).stored_in(results.info),
            "prelu"};
}

Mapping comparison_mapping(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst,
                           ComparisonOperation comparison) {
    using enum Operation;
    const DataType result = dst && dst->data_type() == DataType::BOOL ? DataType::BOOL : DataType::U8;
    const auto [left, right, results] = broadcast_views(a, b, dst, result);
    const bool swaps = comparison == ComparisonOperation::Greater || comparison == ComparisonOperation::GreaterEqual;
    const auto operand = [&](size_t i) {
        const TensorInfo *info = i == 0 ? a : b;
        return Expression::real_source(
            i, is_data_type_quantized(info->data_type()) ? require_quantized_tensor(info, i == 0 ? "a" : "b") : *info);
    };
    const Expression holds(std::array{EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, LESS, LESS_EQUAL}.at(size_t(comparison)),
                           {operand(swaps), operand(!swaps)});
    return {results,
            {left, right},
            result == DataType::BOOL ? holds : holds.cast(result) * Expression::constant(255, result)};
}

Mapping choice_mapping(const TensorInfo *condition, const TensorInfo *x, const TensorInfo *y, const TensorInfo *dst) {
    const TensorShape &shape = require_tensor(x, "x").tensor_shape();
    require_like(y, *x, "y");
    const DataType truth = require_tensor(condition, "condition").data_type(), type = x->data_type();
    const size_t slowest = shape.num_dimensions() - 1;
    const bool is_full = condition->tensor_shape() == shape;
    require((truth == DataType::U8 || truth == DataType::BOOL) &&
                (is_full || condition->tensor_shape() == TensorShape(shape[slowest])),
            "condition is {}, but must be U8 or BOOL, in the shape of {} or of its slowest dimension",
            condition->describe(), x->describe());
    const View conditions(ACL_SRC_0, *condition);
    const View out = destination_view(dst, shape, *x);
    require(!requantizes(*x, *y) && !requantizes(*x, out.info), "x, y and dst must have one scale and zero point");
    return {out,
            {is_full ? conditions : conditions.along(slowest, shape), View(ACL_SRC_1, *x), View(ACL_SRC_2, *y)},
            {Operation::SELECT,
             {Expression::source(0, truth).cast(DataType::BOOL), Expression::source(1, type),
              Expression::source(2, type)}}};
}

Expression unary_expression(ElementWiseUnary function, const TensorInfo *src) {
    using enum Operation;
    const bool is_sign = function == ElementWiseUnary::NEG || function == ElementWiseUnary::ABS;
    const DataType type = (is_sign && src && src->data_type() == DataType::S32 ? require_tensor(src, "src")
                                                                               : require_float_tensor(src, "src"))
                              .data_type();
    const Expression x = Expression::source(0, type), minus_one = Expression::constant(-1, type);
    if (function == ElementWiseUnary::NEG) return x * minus_one;
    if (function == ElementWiseUnary::ABS)
        return type == DataType::S32 ? Expression(MAX, {x, x * minus_one}) : x.activated(ActivationFunction::ABS);
    using Unary = ElementWiseUnary;
    const std::map<Unary, Operation> operations{{Unary::RSQRT, RSQRT}, {Unary::EXP, EXP},     {Unary::LOG, LOG},
                                                {Unary::SIN, SIN},     {Unary::ROUND, ROUND}, {Unary::FLOOR, FLOOR}};
    return {operations.at(function), {x}};
}

Mapping unary_mapping(ElementWiseUnary function, const TensorInfo *src, const TensorInfo *dst) {
    const Expression expression = unary_expression(function, src);
    return {destination_view(dst, src->tensor_shape(), *src), {View(ACL_SRC, *src)}, expression};
}

Mapping fill_mapping(const TensorInfo *tensor, const PixelValue &value, const Window *window) {
    View view(ACL_DST, require_tensor(tensor, "tensor"));
    for (size_t d = 0; window && d < MAX_DIMS; ++d) {
        const Window::Dimension &range = (*window)[d];
        require(
            range.start() >= 0 && range.start() < range.end() && range.end() <= view.axes[d].size && range.step() > 0,
            "dimension {} of the window is empty, or lies outside {}", d, tensor->describe());
        view = view.sliced(d, range.start(), ceil_div(range.end() - range.start(), range.step()), range.step());
    }
    // A mapping needs a source, but nothing reads this one.
    return {view,
            {view},
            Expression::constant(HostArray::of({}, std::vector{value.get<double>()}).cast(tensor->data_type())),
            "fill"};
}

void require_no_shift(uint32_t shift) { require(shift == 0, "the shift is {}, but must be zero", shift); }

}  // namespace

void CLPReluLayer::configure(const ICLTensor *src, const ICLTensor *alpha, ICLTensor *dst) {
    const Mapping mapping = prelu_mapping(info_of(src), info_of(alpha), info_of(dst));
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({src, alpha}, dst, mapping.dst));
}

Status CLPReluLayer::validate(const TensorInfo *src, const TensorInfo *alpha, const TensorInfo *dst) {
    return Status::of([&] { prelu_mapping(src, alpha, dst); });
}

void CLComparison::configure(const ICLTensor *a, const ICLTensor *b, ICLTensor *dst, ComparisonOperation operation) {
    const Mapping mapping = comparison_mapping(info_of(a), info_of(b), info_of(dst), operation);
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({a, b}, dst, mapping.dst));
}

Status CLComparison::validate(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst,
                              ComparisonOperation operation) {
    return Status::of([&] { comparison_mapping(a, b, dst, operation); });
}

void CLSelect::configure(const ICLTensor *condition, const ICLTensor *x, const ICLTensor *y, ICLTensor *dst) {
    const Mapping mapping = choice_mapping(info_of(condition), info_of(x), info_of(y), info_of(dst));
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({condition, x, y}, dst, mapping.dst));
}

Status CLSelect::validate(const TensorInfo *condition, const TensorInfo *x, const TensorInfo *y,
                          const TensorInfo *dst) {
    return Status::of([&] { choice_mapping(condition, x, y, dst); });
}

template <ElementWiseUnary Function>
void CLUnaryLayer<Function>::configure(const ICLTensor *src, ICLTensor *dst) {
    const Mapping mapping = unary_mapping(Function, info_of(src), info_of(dst));
    this->adopt(select_mappings({mapping}, this->compile_context().facts()), layer_pack({src}, dst, mapping.dst));
}

template <ElementWiseUnary Function>
Status CLUnaryLayer<Function>::validate(const TensorInfo *src, const TensorInfo *dst) {
    return Status::of([&] { unary_mapping(Function, src, dst); });
}

template class CLUnaryLayer<ElementWiseUnary::RSQRT>;
template class CLUnaryLayer<ElementWiseUnary::EXP>;
template class CLUnaryLayer<ElementWiseUnary::NEG>;
template class CLUnaryLayer<ElementWiseUnary::LOG>;
template class CLUnaryLayer<ElementWiseUnary::ABS>;
template class CLUnaryLayer<ElementWiseUnary::SIN>;
template class CLUnaryLayer<ElementWiseUnary::ROUND>;
template class CLUnaryLayer<ElementWiseUnary::FLOOR>;

void CLFill::configure(ICLTensor *tensor, const PixelValue &value, const Window *window) {
    const Mapping mapping = fill_mapping(info_of(tensor), value, window);
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({}, tensor, mapping.dst));
}

Status CLFill::validate(const TensorInfo *tensor, const PixelValue &value, const Window *window) {
    return Status::of([&] { fill_mapping(tensor, value, window); });
}

void CLDepthConvertLayer::configure(const ICLTensor *src, ICLTensor *dst, ConvertPolicy policy, uint32_t shift) {
    require_no_shift(shift);
    CLCast::configure(src, dst, policy);
}

Status CLDepthConvertLayer::validate(const TensorInfo *src, const TensorInfo *dst, ConvertPolicy policy,
                                     uint32_t shift) {
    return Status::of([&] {
        require_no_shift(shift);
        CLCast::validate(src, dst, policy).throw_if_error();
    });
}

}  // namespace arm_like
