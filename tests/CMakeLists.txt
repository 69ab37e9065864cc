find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS validation/*.cpp validation/support/*.cpp)
add_executable(arm_like_validation ${sources})
target_link_libraries(arm_like_validation PRIVATE arm_like doctest::doctest fmt::fmt)
if(TARGET clblast)
    target_link_libraries(arm_like_validation PRIVATE clblast)
    set_source_files_properties(validation/ClBlastTest.cpp PROPERTIES COMPILE_DEFINITIONS ARM_LIKE_CLBLAST)
endif()
if(TARGET arm_like_onnx)
    target_link_libraries(arm_like_validation PRIVATE arm_like_onnx)
endif()
# For DriverSpy, which stands in front of some OpenCL calls.
set_target_properties(arm_like_validation PROPERTIES ENABLE_EXPORTS ON)
target_precompile_headers(arm_like_validation PRIVATE ${PROJECT_SOURCE_DIR}/arm_like/core/CL/OpenCL.h <fmt/format.h>)
# Optimising the assertions would take longer than running them. Under the sanitizers, even -O1 does.
target_compile_options(arm_like_validation PRIVATE $<$<NOT:$<CONFIG:Sanitize>>:-O1>)

foreach(name frames startup)
    add_executable(arm_like_${name} benchmark/${name}.cpp)
    target_link_libraries(arm_like_${name} PRIVATE arm_like fmt::fmt)
endforeach()
if(TARGET arm_like_onnx)
    foreach(name direct sizes)
        add_executable(arm_like_${name} benchmark/${name}.cpp)
        target_link_libraries(arm_like_${name} PRIVATE arm_like_onnx fmt::fmt)
    endforeach()
endif()

# Each file NameTest.cpp holds the suite "Name", which is one test to CTest.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/validation validation/*Test.cpp)
list(TRANSFORM suites REPLACE "Test.cpp$" "")
function(add_suite name)
    add_test(NAME ${name} COMMAND arm_like_validation ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# A case that compiles about as much as the rest of its suite, or more, is a test of its own.
function(split_suite suite name case)
    add_suite(${suite} --test-suite=${suite} --test-case-exclude=${case})
    add_suite(${suite}.${name} --test-suite=${suite} --test-case=${case})
    list(REMOVE_ITEM suites ${suite})
    set(suites ${suites} PARENT_SCOPE)
endfunction()
split_suite(ConvLayers widened "F16 operands may give an F32 result*")
split_suite(Drivers work_groups "every layer falls back to work-groups*")
split_suite(Large images "65537 images*")
foreach(suite IN LISTS suites)
    add_suite(${suite} --test-suite=${suite})
endforeach()

# utils/test.sh leaves both kinds out unless asked. CI asks for the slow ones.
set_tests_properties(Bfloat16 ClBlast Contract ConvLayers.widened ConvLoops ConvShapes Drivers Endurance Failure Large
    Launch LstmResident MatrixUnits Mobile QuantizedLoops RangedKernels Ranges PROPERTIES LABELS slow)
set_tests_properties(Drivers.work_groups Large.images PROPERTIES LABELS exhaustive)
# These find their programs in the driver's cache once Contract has run.
set_tests_properties(Endurance Failure Launch PROPERTIES DEPENDS Contract)

# The tool and the package are tested from outside.
if(ARM_LIKE_TOOL AND NOT CMAKE_CROSSCOMPILING)
    set(ARM_LIKE_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with NumPy and pytest")
    file(GLOB scripts CONFIGURE_DEPENDS tool/test_*.py package/test_*.py)
    if(NOT ARM_LIKE_EXAMPLES)
        list(FILTER scripts EXCLUDE REGEX "/test_(photograph|resnet18)\\.py$")
    endif()
    if(NOT ARM_LIKE_INSTALL)
        list(FILTER scripts EXCLUDE REGEX "/package/test_[a-z_]*\\.py$")
    endif()
    foreach(script IN LISTS scripts)
        cmake_path(GET script STEM name)
        add_test(NAME ${name} COMMAND ${ARM_LIKE_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
        set_tests_properties(${name} PROPERTIES TIMEOUT 900
            ENVIRONMENT "ARM_LIKE_TOOL=$<TARGET_FILE:arm_like_tool>;ARM_LIKE_BUILD=${PROJECT_BINARY_DIR}")
        if(name MATCHES "^test_(branches|fetch|files|half|idioms|infer|inside|manual|quantized|types)$")
            set_tests_properties(${name} PROPERTIES LABELS slow)
        endif()
    endforeach()
endif()
