# Links a binding to the library, and exports only the symbols that match these patterns.
function(add_binding target)
    target_link_libraries(${target} PRIVATE arm_like_onnx fmt::fmt)
    target_compile_definitions(${target} PRIVATE ARM_LIKE_VERSION="${PROJECT_VERSION}")
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${ARGN}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
    if(NOT WIN32)
        target_link_options(${target} PRIVATE LINKER:-z,nodelete)  # The library's threads outlive any dlclose.
    endif()
endfunction()

if(ARM_LIKE_C)
    add_library(arm_like_c SHARED c/Api.cpp c/Frames.cpp)
    add_library(arm_like::c ALIAS arm_like_c)
    add_binding(arm_like_c "arm_like_*")
    target_include_directories(arm_like_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
    set_target_properties(arm_like_c PROPERTIES EXPORT_NAME c)
endif()

if(ARM_LIKE_ONNXRUNTIME)
    find_path(OnnxRuntime_INCLUDE_DIR onnxruntime_ep_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session
        DOC "The folder of ONNX Runtime's headers, from 1.24 on")
    if(OnnxRuntime_INCLUDE_DIR)
        file(GLOB sources CONFIGURE_DEPENDS onnxruntime/*.cpp)
        add_library(arm_like_onnxruntime MODULE ${sources})
        add_binding(arm_like_onnxruntime CreateEpFactories ReleaseEpFactory)
        target_include_directories(arm_like_onnxruntime SYSTEM
            PRIVATE ${OnnxRuntime_INCLUDE_DIR} ${Protozero_INCLUDE_DIR})
    else()
        message(STATUS "ONNX Runtime's headers were not found, so its provider is left out")
    endif()
endif()

if(ARM_LIKE_PYTHON_MODULE)
    add_subdirectory(python)
endif()
