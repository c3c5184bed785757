#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[]; };
shared int tile[64];

void main() {
    uint lane = gl_LocalInvocationIndex;
    tile[lane] = x[lane];
    y[lane] = tile[63u - lane]; // expect: race
}
