// The layers that reduce, sort or sum along axes.
#include "arm_like/runtime/CL/functions/CLArgMinMaxLayer.h"
#include "arm_like/runtime/CL/functions/CLCumulativeSum.h"
#include "arm_like/runtime/CL/functions/CLReduceMean.h"
#include "arm_like/runtime/CL/functions/CLReductionOperation.h"
#include "arm_like/runtime/CL/functions/CLTopK.h"
#include "src/operators/IndexingSelection.h"
#include "src/operators/ReduceSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

bool names_place(ReductionOperation operation) { return operation <= ReductionOperation::ARG_IDX_MIN; }

const TensorInfo &require_numbers(const TensorInfo *src) {
    require(require_tensor(src, "src").data_type() != DataType::BOOL, "src is BOOL, but must hold numbers");
    return *src;
}

/// A destination for places along an axis of `src`.
View places_view(const TensorInfo *dst, const TensorShape &shape, const TensorInfo &src) {
    const DataType type = dst && dst->data_type() != DataType::UNKNOWN ? dst->data_type() : DataType::S32;
    require(!is_data_type_float(type) && data_size_from_type(type) >= 4, "places are integers of 32 or 64 bits, not {}",
            string_from_data_type(type));
    return destination_view(dst, shape, TensorInfo(src).set_data_type(type));
}

Reduction checked_reduction(const TensorInfo *src, const TensorInfo *dst, const Coordinates &axes,
                            ReductionOperation operation, bool keep_dims) {
    using enum Reducer;
    const TensorInfo &in = require_numbers(src);
    Reduction reduction{
        .sources = {View(ACL_SRC, in)},
        .reducer = std::array{FIRST_MAX, FIRST_MIN, MEAN, PRODUCT, SUM, SUM, MIN, MAX}.at(size_t(operation))};
    TensorShape shape = in.tensor_shape();
    require(axes.num_dimensions() > 0, "there is no axis to reduce");
    for (size_t i = 0; i < axes.num_dimensions(); ++i) {
        const size_t d = dimension_of(axes[i], in);
        reduction.axes.set(d), shape.set(d, 1);
    }
    const std::bitset<MAX_DIMS> dropped = keep_dims ? 0 : reduction.axes;
    shape = without(shape, dropped);
    reduction.dst = with_unit_axes(
        names_place(operation) ? places_view(dst, shape, in) : destination_view(dst, shape, in), dropped);
    if (is_data_type_quantized(in.data_type()) && !names_place(operation)) {
        reduction.before = Expression::real_source(0, require_quantized_tensor(src, "src"));
        reduction.after = Expression::total(0).stored_in(reduction.dst.info);
    }
    if (operation == ReductionOperation::SUM_SQUARE) reduction.before = reduction.before * reduction.before;
    if (names_place(operation))
        reduction.after = Expression::total(2, DataType::S32).cast(reduction.dst.info.data_type());
    return reduction;
}

Reduction checked_place_of_extreme(const TensorInfo *src, const TensorInfo *dst, int axis,
                                   ReductionOperation operation) {
    require(names_place(operation), "the operation must be ARG_IDX_MAX or ARG_IDX_MIN");
    return checked_reduction(src, dst, {axis}, operation, false);
}

Scan checked_scan(const TensorInfo *src, const TensorInfo *dst, int axis, bool exclusive, bool reverse) {
    const TensorInfo &in = require_numbers(src);
    require(!is_data_type_quantized(in.data_type()), "src is quantised, and has no running sums: dequantise it first");
    Scan scan{destination_view(dst, in.tensor_shape(), in), View(ACL_SRC, in), dimension_of(axis, in), Operation::ADD,
              exclusive};
    const int64_t length = scan.src.axes[scan.axis].size;
    if (reverse)
        for (View *view : {&scan.dst, &scan.src}) *view = view->sliced(scan.axis, length - 1, length, -1);
    return scan;
}

TopK checked_top_k(const TensorInfo *src, const TensorInfo *values, const TensorInfo *indices, size_t k, int axis,
                   bool largest) {
    const TensorInfo &in = require_numbers(src);
    const size_t along = dimension_of(axis, in);
    require(k > 0 && k <= in.dimension(along), "k is {}, but axis {} of {} has {} elements", k, axis, in.describe(),
            in.dimension(along));
    const TensorShape shape = TensorShape(in.tensor_shape()).set(along, k);
    TopK top{destination_view(values, shape, in), places_view(indices, shape, in), View(ACL_SRC, in), along, largest};
    require(!requantizes(in, top.values.info), "src and values must have one scale and zero point");
    top.indices.role = ACL_DST_1;
    return top;
}

}  // namespace

void CLReductionOperation::configure(const ICLTensor *src, ICLTensor *dst, unsigned axis, ReductionOperation operation,
                                     bool keep_dims) {
    const Reduction reduction = checked_reduction(info_of(src), info_of(dst), {axis}, operation, keep_dims);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src}, dst, reduction.dst));
}

Status CLReductionOperation::validate(const TensorInfo *src, const TensorInfo *dst, unsigned axis,
                                      ReductionOperation operation, bool keep_dims) {
    return Status::of([&] { checked_reduction(src, dst, {axis}, operation, keep_dims); });
}

void CLReduceMean::configure(const ICLTensor *src, const Coordinates &axes, bool keep_dims, ICLTensor *dst) {
    const Reduction reduction =
        checked_reduction(info_of(src), info_of(dst), axes, ReductionOperation::MEAN_SUM, keep_dims);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src}, dst, reduction.dst));
}

Status CLReduceMean::validate(const TensorInfo *src, const Coordinates &axes, bool keep_dims, const TensorInfo *dst) {
    return Status::of([&] { checked_reduction(src, dst, axes, ReductionOperation::MEAN_SUM, keep_dims); });
}

void CLArgMinMaxLayer::configure(const ICLTensor *src, int axis, ICLTensor *dst, ReductionOperation operation) {
    const Reduction reduction = checked_place_of_extreme(info_of(src), info_of(dst), axis, operation);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src}, dst, reduction.dst));
}

Status CLArgMinMaxLayer::validate(const TensorInfo *src, int axis, const TensorInfo *dst,
                                  ReductionOperation operation) {
    return Status::of([&] { checked_place_of_extreme(src, dst, axis, operation); });
}

void CLCumulativeSum::configure(const ICLTensor *src, ICLTensor *dst, int axis, bool exclusive, bool reverse) {
    const Scan scan = checked_scan(info_of(src), info_of(dst), axis, exclusive, reverse);
    adopt(select_scan(scan, compile_context().facts()), layer_pack({src}, dst, scan.dst));
}

Status CLCumulativeSum::validate(const TensorInfo *src, const TensorInfo *dst, int axis, bool exclusive, bool reverse) {
    return Status::of([&] { checked_scan(src, dst, axis, exclusive, reverse); });
}

void CLTopK::configure(const ICLTensor *src, ICLTensor *values, ICLTensor *indices, size_t k, int axis, bool largest) {
    const TopK top = checked_top_k(info_of(src), info_of(values), info_of(indices), k, axis, largest);
    ITensorPack pack = layer_pack({src}, values, top.values);
    add_destination(pack, indices, top.indices);
    adopt(select_top_k(top, compile_context().facts()), pack);
}

Status CLTopK::validate(const TensorInfo *src, const TensorInfo *values, const TensorInfo *indices, size_t k, int axis,
                        bool largest) {
    return Status::of([&] { checked_top_k(src, values, indices, k, axis, largest); });
}

}  // namespace arm_like
