# The generated parser is a target of its own, so that warnings and clang-tidy pass it by.
add_library(arm_like_onnx_format OBJECT format.proto)
protobuf_generate(TARGET arm_like_onnx_format)
target_include_directories(arm_like_onnx_format SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(arm_like_onnx_format PUBLIC protobuf::libprotobuf-lite)
target_compile_options(arm_like_onnx_format PRIVATE -w)
set_target_properties(arm_like_onnx_format PROPERTIES EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(arm_like_onnx ${sources})
add_library(arm_like::onnx ALIAS arm_like_onnx)
target_link_libraries(arm_like_onnx PUBLIC arm_like
    PRIVATE $<BUILD_INTERFACE:arm_like_onnx_format> protobuf::libprotobuf-lite fmt::fmt)
set_target_properties(arm_like_onnx PROPERTIES EXPORT_NAME onnx)
target_compile_definitions(arm_like_onnx INTERFACE ARM_LIKE_ONNX)
