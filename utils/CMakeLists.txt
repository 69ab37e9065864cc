find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS tool/*.cpp)
add_executable(arm_like_tool ${sources})
set_target_properties(arm_like_tool PROPERTIES OUTPUT_NAME arm_like)
target_link_libraries(arm_like_tool PRIVATE arm_like CLI11::CLI11 fmt::fmt)
target_precompile_headers(arm_like_tool PRIVATE ${PROJECT_SOURCE_DIR}/arm_like/core/CL/OpenCL.h <CLI/CLI.hpp> <fmt/format.h>)
