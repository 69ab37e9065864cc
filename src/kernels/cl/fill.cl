// Sets every byte of a buffer. The work-items go through it side by side, however few they are.
kernel void fill(global uchar *buffer, ulong size, uchar byte) {
    for (ulong at = get_global_id(0); at < size; at += get_global_size(0)) buffer[at] = byte;
}
