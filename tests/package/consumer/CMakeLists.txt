# A project that uses arm_like: from the git repository at ARM_LIKE_URL, or else as an installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(ARM_LIKE_URL)
    include(FetchContent)
    FetchContent_Declare(arm_like GIT_REPOSITORY ${ARM_LIKE_URL} GIT_TAG ${ARM_LIKE_TAG})
    FetchContent_MakeAvailable(arm_like)
else()
    find_package(arm_like 0.1 REQUIRED OPTIONAL_COMPONENTS onnx)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE arm_like::arm_like $<TARGET_NAME_IF_EXISTS:arm_like::onnx>)
