#version 450
// naga reads this one. To rebuild: glslangValidator -V scale.comp -o scale.spv
layout(local_size_x = 64) in;
layout(constant_id = 4) const float gain = 1.0;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float values[]; } y;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < y.values.length()) y.values[i] = gain * x[i];
}
