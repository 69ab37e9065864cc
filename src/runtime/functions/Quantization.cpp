// The layers between floats and quantised elements.
#include "arm_like/runtime/CL/CLTensor.h"
#include "arm_like/runtime/CL/CLTransfer.h"
#include "arm_like/runtime/CL/functions/CLDequantizationLayer.h"
#include "arm_like/runtime/CL/functions/CLQuantizationLayer.h"
#include "src/operators/MapSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

Mapping quantizing(const TensorInfo *src, const TensorInfo *dst) {
    const TensorInfo &in = require_real_tensor(src, "src");
    require(dst && is_data_type_quantized_asymmetric(dst->data_type()), "dst must be QASYMM8 or QASYMM8_SIGNED");
    const View out = destination_view(dst, in.tensor_shape(),
                                      TensorInfo(in).set_data_type(dst->data_type()).set_quantization_info({}));
    const UniformQuantizationInfo to = require_quantized_tensor(&out.info, "dst").quantization_info().uniform();
    return {out, {View(ACL_SRC, in)}, Expression::real_source(0, in).quantized(to, dst->data_type())};
}

/// Scales and zero points for each channel are the second and third sources.
Mapping dequantizing(const TensorInfo *src, const TensorInfo *dst) {
    const TensorInfo &in = require_tensor(src, "src");
    const size_t axis = get_data_layout_dimension_index(in.data_layout(), DataLayoutDimension::CHANNEL);
    const QuantizationInfo &info = require_quantized_tensor(src, "src", in.dimension(axis)).quantization_info();
    const DataType type = dst && dst->data_type() != DataType::UNKNOWN ? dst->data_type() : DataType::F32;
    Mapping mapping{destination_view(dst, in.tensor_shape(), TensorInfo(in).set_data_type(type)),
                    {View(ACL_SRC, in)},
                    Expression::real_source(0, in)};
    require_float_tensor(&mapping.dst.info, "dst");
    if (info.scale().size() == 1 && info.offset().size() <= 1) return mapping;

    std::vector operands{Expression::source(0, in.data_type())};
    for (const auto &[role, held] : {std::pair(ACL_SRC_1, DataType::F32), {ACL_SRC_2, DataType::S32}}) {
        operands.push_back(Expression::source(operands.size(), held));
        mapping.sources.push_back(
            View(role, TensorInfo::vector(in.dimension(axis), held)).along(axis, in.tensor_shape()));
    }
    mapping.expression = {Operation::DEQUANTIZE, operands};
    return mapping;
}

}  // namespace

void CLQuantizationLayer::configure(const ICLTensor *src, ICLTensor *dst) {
    const Mapping mapping = quantizing(info_of(src), info_of(dst));
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({src}, dst, mapping.dst));
}

Status CLQuantizationLayer::validate(const TensorInfo *src, const TensorInfo *dst) {
    return Status::of([&] { quantizing(src, dst); });
}

void CLDequantizationLayer::configure(const ICLTensor *src, ICLTensor *dst) {
    const Mapping mapping = dequantizing(info_of(src), info_of(dst));
    const auto upload = [&](size_t source, auto UniformQuantizationInfo::*member) -> std::shared_ptr<ICLTensor> {
        if (source >= mapping.sources.size()) return nullptr;
        const auto tensor = std::make_shared<CLTensor>(mapping.sources[source].info);
        std::vector<double> values(tensor->info()->dimension(0));
        for (size_t i = 0; i < values.size(); ++i) values[i] = src->info()->quantization_info().at(i).*member;
        write_array(*tensor, HostArray({std::ssize(values)}, tensor->info()->data_type(), values));
        return tensor;
    };
    auto scales = upload(1, &UniformQuantizationInfo::scale), zeros = upload(2, &UniformQuantizationInfo::offset);
    adopt(select_mappings({mapping}, compile_context().facts()),
          layer_pack({src, scales.get(), zeros.get()}, dst, mapping.dst));
    _scales = std::move(scales), _zeros = std::move(zeros);
}

Status CLDequantizationLayer::validate(const TensorInfo *src, const TensorInfo *dst) {
    return Status::of([&] { dequantizing(src, dst); });
}

}  // namespace arm_like
