file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE arm_like)
endforeach()

# stb_image is compiled into the example, so that it needs only the header.
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
target_include_directories(resnet18 SYSTEM PRIVATE ${STB_INCLUDE_DIR})
