file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/cl/*)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.inc)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${CMAKE_CURRENT_SOURCE_DIR}/kernels/cl -DOUTPUT=${embedded} -P ${embed_script}
    DEPENDS ${kernel_sources} ${embed_script}
    COMMENT "Embedding OpenCL C"
    VERBATIM)

add_library(arm_like ${sources} ${embedded})
add_library(arm_like::arm_like ALIAS arm_like)
target_compile_features(arm_like PUBLIC cxx_std_20)
target_include_directories(arm_like PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(arm_like PUBLIC OpenCL::OpenCL PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(arm_like PRIVATE ${PROJECT_SOURCE_DIR}/arm_like/core/CL/OpenCL.h <fmt/format.h> <future> <map>)
