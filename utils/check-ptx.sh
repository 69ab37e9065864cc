#!/usr/bin/env bash
# Compiles what NVIDIA's GPUs would build, through PTX to machine code, with no GPU. No other test reaches their inline
# PTX. Warnings are errors. Without --all, programs that add no feature to the others are left out.
source "$(dirname "$0")/setup.sh"
choice=${1:-}
install_packages clang-19 libclc-19
set_up_and_build arm_like_tool

if ! command -v ptxas >/dev/null; then
    echo "SKIPPED assembling: CUDA's ptxas is not on the path"
    ptxas() { cat >/dev/null; }
    export -f ptxas
fi

# Where an accumulator is touched during a wgmma, ptxas makes every wgmma wait, and only remarks on it. An added fence
# (C7519) is harmless.
expect_silence() { ! grep -v C7519; }

# compile ARCHITECTURE FILE [FLAG...] uncovers the lines that the library would; see docs/devices.md.
compile() {
    set -o pipefail
    local flags=(-x cl -fasm -target nvptx64-unknown-nvidiacl -march="$1" -Xclang -target-feature -Xclang +ptx83 -Wall -Werror)
    # NVIDIA's compiler takes pointers to be generic, as OpenCL C 2.0 does.
    clang-19 "${flags[@]}" -cl-std=CL2.0 -fsyntax-only "${@:2}" &&
        clang-19 "${flags[@]}" -cl-std=CL1.2 -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/nvptx64--nvidiacl.bc \
            -O3 -S -o - "${@:2}" |
        sed 's|//sm_90a ||' | ptxas --warning-as-error -arch "$1" -o /dev/null - 2>&1 | expect_silence ||
        { echo "FAILED $2" && return 1; }
}
export -f compile expect_silence

folder=build/emitted
rm -rf $folder
emit() { build/bin/arm_like emit --to "$folder/$1" --profile "${1%%/*}" "${@:2}"; }

for type in f16 f32; do emit h100 --cases tests/benchmark/cases.txt --type $type; done
emit h100 --cases tests/benchmark/cases.txt --only conv2d-b32,lstm --type tf32
emit h100 --cases tests/benchmark/cases.txt --only conv2d-b32/resnet-28,pool,lstm/h256 --type bf16
emit h100 --cases tests/benchmark/operators.txt --type f16
emit h100 --cases tests/benchmark/cases.txt --only conv2d-b32,conv3d,grouped,pool --type int8
emit rtx-4090 --cases tests/benchmark/cases.txt --only conv2d-b32/resnet --type int8
emit rtx-4090 --cases tests/benchmark/cases.txt --only conv2d-b32/resnet --type f16
emit rtx-4090 --cases tests/benchmark/operators.txt --only matmul/vit,attention/197 --type f16

# The variants that those cases may not choose: a word of the candidate's name, then a problem that has it.
variant=0
while read -r word problem; do
    read -ra flags <<<"$problem"
    emit "h100/variant-$((++variant))" "${flags[@]}" --matching "${word//_/ }"
done <<'EOF'
indirect_wgmma conv --channels 24 --size 20x20 --filters 40 --kernel 3 --pad 1 --type f16
im2col_wgmma conv --channels 24 --size 20x20 --filters 40 --kernel 3 --pad 1 --type f16
loaders=256 conv --channels 3 --size 99x99 --filters 32 --kernel 3 --type f16
filters-first conv --channels 64 --size 30x30 --filters 64 --kernel 3 --bias --type f16
splits= conv --channels 512 --size 7x7 --filters 64 --kernel 3 --type f16
merged= conv --channels 64 --groups 16 --size 30x30 --filters 64 --kernel 3 --type f16
march conv --channels 32 --size 64x64x64 --filters 16 --kernel 5 --pad 2 --type f16
staged= conv --channels 32 --size 31x31 --filters 55 --kernel 3 --layout channels-first --type f16
slices= conv --channels 256 --size 7x7 --filters 32 --kernel 3 --type f32
direct_mma conv --channels 32 --size 30x30 --filters 64 --kernel 3 --type tf32 --tensor-cores mma
filters-first conv --channels 64 --size 30x30 --filters 64 --kernel 3 --pad 1 --zero-point -5 --type int8
splits= conv --channels 512 --size 7x7 --filters 64 --kernel 3 --pad 1 --zero-point -5 --type int8
planar= conv --channels 32 --size 32x32 --filters 55 --kernel 3 --layout channels-first --type int8
direct_dot conv --channels 32 --size 30x30 --filters 64 --kernel 3 --type int8 --tensor-cores none
tiles_wgmma matmul --rows 500 --columns 512 --depth 300 --type int8
EOF

# Of a folder's programs, the first of each kernel and type whose method has a word, such as "tma" or "splits=".
representatives() {
    awk '
        FNR == 1 || /^[a-z]/ { method = /^run / ? $0 : "none"; gsub(/[0-9]/, "", method) }
        match($1, /-(b?f16|t?f32|int8)-[0-9]+-.*\.cl$/) {
            kind = substr($1, RSTART)
            sub(/-[0-9]+-/, "-", kind)
            file = FILENAME
            sub(/[^\/]*$/, $1, file)
            for (i = split(method, words, " "); i > 0; --i)
                if (!seen[kind, $2, words[i]]++) print file
        }' "$1"/*.plan | sort -u
    find "$1" -mindepth 2 -name '*.cl'
}
programs() { if [[ $choice == --all ]]; then find "$1" -name '*.cl'; else representatives "$1"; fi; }

# If the probe did not compile, a GPU would fall back to portable code unnoticed.
for ability in 0 1 2; do
    compile sm_90a src/kernels/cl/probe.cl -I src/kernels/cl -w -DMOBILE=0 \
        -DPTX=90 -DNATIVE_HALF=0 -DFORCED_INLINING=1 -DINT64=1 -DABILITY=$ability -DLOCAL_BYTES=49152
done
for target in h100:sm_90a rtx-4090:sm_89; do
    programs "$folder/${target%:*}" | tee -a $folder/compiled | xargs -n 1 -P "$jobs" bash -c 'compile "$@"' - "${target#*:}"
done
echo "passed $(wc -l <$folder/compiled) of $(find $folder -name '*.cl' | wc -l) programs"
