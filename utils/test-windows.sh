#!/usr/bin/env bash
# Cross-compiles for Windows into build/windows, then tests the tool under Wine, on this machine's OpenCL device.
# Arguments go to CMake.
source "$(dirname "$0")/setup.sh"
install_build_packages
use_lean_pocl
install_packages g++-mingw-w64-x86-64-posix wine wine64 python3-numpy python3-pytest

# The dependencies are only headers, or can be used so. This machine's serve, once they lie apart from its C library's.
root=$PWD/build/windows-root
mkdir -p "$root"/{include,share/cmake/fmt}
cp -ru /usr/include/{CL,CLI,fmt,nlohmann,protozero} "$root/include"
cp -ru /usr/share/cmake/{CLI11,nlohmann_json} "$root/share/cmake"
cat >"$root/share/cmake/fmt/fmt-config.cmake" <<END
add_library(fmt::fmt INTERFACE IMPORTED)
set_target_properties(fmt::fmt PROPERTIES INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY
    INTERFACE_INCLUDE_DIRECTORIES "$root/include")
END
# Debian 12's GCC writes a path as UTF-8, but reads a std::string into one byte by byte.
mkdir -p "$root/include/bits"
sed 's/struct _UCvt : std::codecvt<wchar_t, char, std::mbstate_t>$/struct _UCvt : std::codecvt_utf8_utf16<wchar_t>/' \
    "$(x86_64-w64-mingw32-g++-posix -print-file-name=include/c++/bits/fs_path.h)" >"$root/include/bits/fs_path.h"

ARM_LIKE_SYSROOT=$root cmake --preset windows "$@"
cmake --build build/windows --parallel "$jobs"

export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all LC_ALL=C.UTF-8 ARM_LIKE_TOOL=$PWD/build/windows/under-wine
printf '#!/bin/sh\nexec wine "%s" "$@"\n' "$PWD/build/windows/bin/arm_like.exe" >"$ARM_LIKE_TOOL"
chmod +x "$ARM_LIKE_TOOL"
"$ARM_LIKE_TOOL" devices
/usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests/tool/test_{info,platform}.py
