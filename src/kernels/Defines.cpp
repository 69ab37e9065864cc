#include "src/kernels/Defines.h"

#include <algorithm>

#include "src/core/DataTypes.h"

namespace arm_like {

void define_elements(CLBuildOptions &options, DataType type, std::initializer_list<int64_t> spans) {
    // Half the range of an int leaves room for offsets that overhang a tensor before they are masked.
    const bool wide = std::max(spans) >= int64_t{1} << 30;
    options.define("ELEMENT_BYTES", data_size_from_type(type)).define_token("offset_t", wide ? "long" : "int");
    options.define_token("index_t", wide ? "ulong" : "uint");
    options.define_token("ELEMENT", traits_of(type).header);
}

void define_output(CLBuildOptions &options, DataType type) {
    options.define("DST_BYTES", data_size_from_type(type)).define_token("OUTPUT", traits_of(type).header);
    options.define("STORES_SUMS", type == DataType::S32);
}

void define_activation(CLBuildOptions &options, const ActivationLayerInfo &activation, const std::string &name) {
    options.define_token(name, "activation_" + string_from_activation_func(activation.activation()))
        .define(name + "_A", activation.a())
        .define(name + "_B", activation.b());
}

void define_epilogue(CLBuildOptions &options, const Expression &epilogue, bool has_residual, bool blended) {
    options.define_token("EPILOGUE", epilogue.code());
    options.define("HAS_RESIDUAL", has_residual).define("BLENDED", blended);
    if (epilogue.has_long()) options.define("LONG_ELEMENTS", true);
}

void define_xyz(CLBuildOptions &options, const std::string &name, const Xyz &values) {
    options.define(name + "_X", values[0]).define(name + "_Y", values[1]).define(name + "_Z", values[2]);
}

void define_axes(CLBuildOptions &options, const std::string &name, const Axes &values) {
    define_xyz(options, name, values.space);
    options.define(name + "_C", values.channel).define(name + "_N", values.batch);
}

void define_volume(CLBuildOptions &options, const std::string &name, const Volume &volume) {
    define_axes(options, name, volume.size);
    define_axes(options, name + "_STEP", volume.stride);
}

void define_geometry(CLBuildOptions &options, const Geometry &geometry) {
    define_xyz(options, "KERNEL", geometry.kernel);
    define_xyz(options, "STRIDE", geometry.stride);
    define_xyz(options, "DILATION", geometry.dilation);
    define_xyz(options, "PAD", geometry.pad_begin);
}

}  // namespace arm_like
