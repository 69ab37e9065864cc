// The layers that are a convolution underneath.
#include "arm_like/runtime/CL/functions/CLDeconvolutionLayer.h"
#include "arm_like/runtime/CL/functions/CLFullyConnectedLayer.h"
#include "src/operators/ConvSelection.h"
#include "src/operators/DeconvSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

/// The memory of `info` as a tensor with these axes, fastest first.
TensorInfo redescribed(TensorInfo info, DataLayout layout, const std::array<View::Axis, 5> &axes) {
    TensorShape shape;
    Strides strides;
    for (size_t d = 0; d < axes.size(); ++d) {
        shape.set(d, axes[d].size);
        strides.set(d, axes[d].step * info.element_size());
    }
    info.init(shape, 1, info.data_type(), strides, info.offset_first_element_in_bytes(), info.total_size());
    return info.set_data_layout(layout);
}

/// The axes from `first` to before `last`, with the others at their first element.
View axes_between(View view, size_t first, size_t last) {
    for (size_t d = 0; d < MAX_DIMS; ++d)
        if (d < first || d >= last) view = view.sliced(d, 0, 1);
    return view;
}

/// Rows become the pixels of a 1x1 convolution. An image whose features are not evenly spaced in the order of the
/// weights becomes the input of one filter as large as itself.
ConvProblem fully_connected_problem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias,
                                    const TensorInfo *dst, const FullyConnectedLayerInfo &info) {
    using enum DataLayout;
    const View in(ACL_SRC, require_real_tensor(src, "src")), matrix(ACL_SRC_1, require_tensor(weights, "weights"));
    require(weights->num_dimensions() <= 2, "weights are {}, but must be a matrix", weights->describe());
    const bool row_per_output = info.transpose_weights && !info.are_weights_reshaped;
    const View::Axis inputs = matrix.axes[row_per_output ? 0 : 1], outputs = matrix.axes[row_per_output ? 1 : 0];

    const size_t batch_axis = get_data_layout_dimension_index(src->data_layout(), DataLayoutDimension::BATCHES);
    const bool images = int64_t(src->tensor_shape().total_size_lower(batch_axis)) == inputs.size;
    require(images || in.axes[0].size == inputs.size,
            "the weights take {} inputs, but src is {}: neither a row nor a batch item has that many", inputs.size,
            src->describe());
    const size_t first_row_axis = images ? batch_axis : 1;
    TensorShape shape(outputs.size);
    for (size_t d = first_row_axis; d < MAX_DIMS; ++d) shape.set(d - first_row_axis + 1, src->dimension(d));
    const TensorInfo expected(shape, 1, src->data_type());
    const View out(ACL_DST, is_data_type_quantized(src->data_type())
                                ? resolve_quantized_destination(dst, expected, *src)
                                : resolve_destination(dst, expected));

    std::array rows{axes_between(out, 1, MAX_DIMS), axes_between(in, first_row_axis, MAX_DIMS)};
    std::ranges::rotate(rows[1].axes, rows[1].axes.begin() + first_row_axis - 1);
    simplify_together(rows);
    const auto &[dst_rows, src_rows] = std::tie(rows[0].axes, rows[1].axes);
    require(src_rows[4].size == 1, "the rows of src or dst are spread over five axes with gaps; the limit is four");

    const View features = axes_between(in, 0, first_row_axis).collapsed();
    const auto is_channels_last = [](DataLayout layout) { return layout == NHWC || layout == NDHWC; };
    const bool trained_last = is_channels_last(info.weights_trained_layout);
    const int64_t channels = images ? src->dimension(DataLayoutDimension::CHANNEL) : 1;
    const bool same_order =
        channels == 1 || channels == inputs.size || trained_last == is_channels_last(src->data_layout());

    TensorInfo x, w, y;
    if (same_order && features.axes[1].size == 1) {
        x = redescribed(*src, NDHWC, {features.axes[0], src_rows[0], src_rows[1], src_rows[2], src_rows[3]});
        w = redescribed(*weights, NCDHW, {{{}, {}, {}, inputs, outputs}});
        y = redescribed(out.info, NDHWC, {out.axes[0], dst_rows[0], dst_rows[1], dst_rows[2], dst_rows[3]});
    } else {
        const auto [width, height, depth] = Volume(*src, src->data_layout(), "src").size.space;
        const int64_t pixel = inputs.step * (trained_last ? channels : 1),
                      channel = inputs.step * (trained_last ? 1 : width * height * depth);
        x = *src;
        w = redescribed(
            *weights, NCDHW,
            {{{width, pixel}, {height, width * pixel}, {depth, width * height * pixel}, {channels, channel}, outputs}});
        y = redescribed(out.info, NDHWC, {{out.axes[0], {}, {}, {}, out.axes[1]}});
    }
    ConvProblem problem = ConvProblem::of(
        &x, &w, bias, &y, {.act_info = info.activation_info, .enable_fast_math = info.enable_fast_math});
    problem.src.info = *src;
    problem.weights.info = TensorInfo(*weights).set_are_values_constant(problem.weights.info.are_values_constant());
    problem.dst.info = out.info;
    return problem;
}

DeconvolutionInfo planar_deconvolution(const PadStrideInfo &window, const WeightsInfo &weights_info) {
    require(!weights_info.are_reshaped(), "the weights are marked as reshaped: pass them as they are");
    return {.stride = window.stride_3d(), .padding = window.padding_3d()};
}

}  // namespace

void CLFullyConnectedLayer::configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases,
                                      ICLTensor *dst, const FullyConnectedLayerInfo &info) {
    const ConvProblem problem =
        fully_connected_problem(info_of(src), info_of(weights), info_of(biases), info_of(dst), info);
    adopt(select_conv(problem, compile_context().facts()),
          layer_pack({src, weights, biases}, dst, {ACL_DST, problem.dst.info}));
}

Status CLFullyConnectedLayer::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                       const TensorInfo *dst, const FullyConnectedLayerInfo &info) {
    return Status::of([&] { fully_connected_problem(src, weights, biases, dst, info); });
}

void CLDeconvolutionLayer::configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases,
                                     ICLTensor *dst, const DeconvolutionInfo &info) {
    const DeconvProblem problem(info_of(src), info_of(weights), info_of(biases), info_of(dst), info);
    adopt(select_deconv(problem, compile_context().facts()),
          layer_pack({src, weights, biases}, dst, {ACL_DST, problem.user.dst.info}));
}

void CLDeconvolutionLayer::configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases,
                                     ICLTensor *dst, const PadStrideInfo &window, const WeightsInfo &weights_info) {
    configure(src, weights, biases, dst, planar_deconvolution(window, weights_info));
}

Status CLDeconvolutionLayer::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                      const TensorInfo *dst, const DeconvolutionInfo &info) {
    return Status::of([&] { [[maybe_unused]] const DeconvProblem checked(src, weights, biases, dst, info); });
}

Status CLDeconvolutionLayer::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                      const TensorInfo *dst, const PadStrideInfo &window,
                                      const WeightsInfo &weights_info) {
    return Status::of(
        [&] { validate(src, weights, biases, dst, planar_deconvolution(window, weights_info)).throw_if_error(); });
}

}  // namespace arm_like
