#include "src/kernels/layers/ViewDefines.h"

#include <cmath>

#include "src/core/DataTypes.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

const char *format_of(DataType type) {
    return is_data_type_float(type) ? traits_of(type).header : type == DataType::BOOL ? "bool" : "integer";
}

}  // namespace

std::string decoder_of(DataType type) { return fmt::format("decode_{}", format_of(type)); }
std::string encoder_of(DataType type) { return fmt::format("encode_{}", format_of(type)); }

void define_views(CLBuildOptions &options, DataType element, std::initializer_list<int64_t> spans, bool has_long) {
    define_elements(options, element, spans);
    if (has_long) options.define("LONG_ELEMENTS", true);
}

void define_sources(CLBuildOptions &options, std::span<const View> views, std::span<const int64_t> widths, int64_t span,
                    bool has_long) {
    std::string sources;
    for (size_t i = 0; i < views.size(); ++i) {
        const DataType type = views[i].info.data_type();
        has_long |= data_size_from_type(type) == 8;
        if (i > 0)
            sources += fmt::format("X({}, {}, {}, {}) ", i - 1, views[i].initialiser(widths[i]), traits_of(type).opencl,
                                   decoder_of(type));
    }
    define_views(options, DataType::F32, {span}, has_long);
    options.define_token("FOR_EACH_SOURCE(X)", sources)
        .define("SOURCES", views.size() - 1)
        .define_token("DST", views[0].initialiser(widths[0]))
        .define_token("RESULT", traits_of(views[0].info.data_type()).opencl)
        .define_token("ENCODE", encoder_of(views[0].info.data_type()));
}

void define_combination(CLBuildOptions &options, Operation operation, DataType type) {
    // A cast saturates, so the infinities become the ends of an integer type.
    const float neutral = operation == Operation::MIN   ? INFINITY
                          : operation == Operation::MAX ? (type == DataType::BOOL ? 0 : -INFINITY)
                                                        : float(operation == Operation::MULTIPLY);
    options.define_token("NUMBER", traits_of(type).opencl)
        .define_token("FIELD", data_size_from_type(type) == 8 ? "ulong" : "uint")
        .define("IS_FLOAT", is_data_type_float(type))
        .define_token("COMBINATION",
                      Expression(operation, {Expression::source(0, type), Expression::source(1, type)}).code())
        .define_token("NEUTRAL", Expression::constant(HostArray::of({}, std::vector{neutral}).cast(type)).code());
}

}  // namespace arm_like
