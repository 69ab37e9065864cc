# Script: writes OUTPUT, an initialiser list of {name, text} for every OpenCL C file under SOURCE_DIR.
file(GLOB_RECURSE names RELATIVE "${SOURCE_DIR}" "${SOURCE_DIR}/*.cl" "${SOURCE_DIR}/*.h")
set(entries "")
foreach(name IN LISTS names)
    file(READ "${SOURCE_DIR}/${name}" text)
    string(APPEND entries "{\"${name}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${entries}")
