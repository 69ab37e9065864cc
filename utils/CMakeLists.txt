find_package(CLI11 REQUIRED)

# The fuzzer links to all but main.
file(GLOB sources CONFIGURE_DEPENDS tool/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(arm_like_commands OBJECT ${sources})
target_compile_definitions(arm_like_commands PUBLIC ARM_LIKE_VERSION="${PROJECT_VERSION}")
target_link_libraries(arm_like_commands PUBLIC arm_like $<TARGET_NAME_IF_EXISTS:arm_like_onnx> CLI11::CLI11 fmt::fmt
    PRIVATE nlohmann_json::nlohmann_json)
target_precompile_headers(arm_like_commands PRIVATE ${PROJECT_SOURCE_DIR}/arm_like/core/CL/OpenCL.h <CLI/CLI.hpp> <fmt/format.h>)

add_executable(arm_like_tool tool/main.cpp)
set_target_properties(arm_like_tool PROPERTIES OUTPUT_NAME arm_like)
target_link_libraries(arm_like_tool PRIVATE arm_like_commands)
if(WIN32)
    enable_language(RC)
    target_sources(arm_like_tool PRIVATE tool/windows/manifest.rc)
endif()

# For those who work on the cost model. It is built only when asked for.
file(GLOB sources CONFIGURE_DEPENDS fit/*.cpp)
add_executable(arm_like_fit EXCLUDE_FROM_ALL ${sources} tool/Timing.cpp)
target_link_libraries(arm_like_fit PRIVATE arm_like CLI11::CLI11 fmt::fmt)
