#version 450

// A tile passes through shared memory, so that both reads and writes run along rows.

#define TILE 16

layout(local_size_x = TILE, local_size_y = TILE) in;

layout(binding = 0) readonly buffer Source { float x[]; };
layout(binding = 1) buffer Target { float y[]; };
layout(binding = 2) uniform Size { uint rows; uint cols; };

// The extra column keeps the reads of a column in different banks.
shared float tile[TILE][TILE + 1];

void main() {
    uvec2 local = gl_LocalInvocationID.xy;
    uvec2 from = gl_GlobalInvocationID.xy;
    if (from.x < cols && from.y < rows) {
        tile[local.y][local.x] = x[from.y * cols + from.x];
    }
    barrier();

    uvec2 to = gl_WorkGroupID.yx * uint(TILE) + local;
    if (to.x < rows && to.y < cols) {
        y[to.y * rows + to.x] = tile[local.x][local.y];
    }
}
