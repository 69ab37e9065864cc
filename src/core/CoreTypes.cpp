#include "arm_like/core/CoreTypes.h"

#include <array>

#include "src/core/Require.h"

namespace arm_like {

size_t data_size_from_type(DataType type) { return std::array<size_t, 6>{0, 1, 4, 4, 2, 4}.at(size_t(type)); }

std::string string_from_data_type(DataType type) {
    return std::array{"UNKNOWN", "U8", "U32", "S32", "F16", "F32"}.at(size_t(type));
}

std::string string_from_data_layout(DataLayout layout) {
    return std::array{"UNKNOWN", "NCHW", "NHWC", "NCDHW", "NDHWC"}.at(size_t(layout));
}

size_t get_data_layout_dimension_index(DataLayout layout, DataLayoutDimension axis) {
    const std::string axes = string_from_data_layout(layout);
    const char letter = std::string_view("CHWDN").at(size_t(axis));
    const size_t place = axes.find(letter);
    require(layout != DataLayout::UNKNOWN && place != std::string::npos, "layout {} has no axis {}", axes, letter);
    return axes.size() - 1 - place;
}

}  // namespace arm_like
