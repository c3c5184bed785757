#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = int(x[i] > 50 && i < 50u); // expect: out_of_bounds
}
