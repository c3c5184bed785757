#version 450
// naga cannot read `uaddCarry`. To rebuild: glslangValidator -V tally.comp -o tally.spv
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint width = 1;
layout(constant_id = 1) const int half_step = 1;
layout(set = 0, binding = 3) readonly buffer X { uint x[]; };
layout(set = 0, binding = 5) buffer Spare { uint spare[]; };
layout(set = 2, binding = 7) buffer Totals { uint sum; uint count; uint group; } totals;
layout(push_constant) uniform Settings { uint rounds; };
const int step = 2 * half_step;

void main() {
    uint carry, i = uaddCarry(gl_GlobalInvocationID.x, 0u, carry);
    totals.count = x.length();
    totals.group = gl_WorkGroupSize.x;
    if (i >= x.length()) return;
    for (uint round = 0; round < rounds; round++) atomicAdd(totals.sum, x[i] * step);
}
