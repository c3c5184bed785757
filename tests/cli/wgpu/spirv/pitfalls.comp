#version 430
// Each result depends on something that naga alone refuses or misreads.
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer X { int x[]; };
layout(std430, binding = 1) writeonly buffer Y { int y[]; };

#define ALWAYS true
#define BOTH(a, b) ((a) && (b))
const bool NEVER = false;
shared int tile[gl_WorkGroupSize.x / 8u][8 + 1];
shared int cube[4][4][6];

bool add_seven(inout int n) { n += 7; return true; }
bool set_five(out int n, int v) { n = 5; return v > 0; }
void exchange(inout int a, inout int b) { int old = a; a = b; b = old; }
int low_bit(int a) { a &= 1; return a; }
int corner(int[2][3] a, int b[3][1]) { return a[1][2] + b[2][0]; }

int short_circuits(int v) {
    int n = 0;
    bool positive;
    if (v > 0 && add_seven(n)) n *= 2;
    if (v > 50 || add_seven(n) || add_seven(n)) n *= 3;
    if (NEVER && add_seven(n) || ALWAYS || add_seven(n)) n *= 5;
    if (BOTH(v < -50, add_seven(n))) n *= 11;
    if ((positive = v > 0) && add_seven(n)) n *= 13;
    ivec2 pair = ivec2(0);
    if (set_five(pair.x, v) && set_five(pair.y, v)) n *= 17;
    return n + int(!positive) + pair.x + 2 * pair.y;
}

int odd_steps(int v) {
    int j = 0, n = 0;
    do {
        if (++j % 2 == 0) continue;
        n++;
    } while (j < 10 && j != v);
    return n;
}

int arrays(int v) {
    int a[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int j = 0, b[3][1];
    b[2][j++] = v;
    a[low_bit(v)][2] += 10;
    exchange(a[0][2], a[1][2]);
    return corner(a, b) + a.length() * 1000;
}

void main() {
    uint i = gl_LocalInvocationIndex;
    int v = x[i];
    tile[i / 8u][i % 8u + 1u] = v;
    cube[i / 16u][i / 4u % 4u][i % 4u + 2u] = v;
    memoryBarrierShared();
    barrier();
    float maybe_nan = intBitsToFloat(v > 0 ? 0x7fc00000 : 0);
    y[7u * i] = short_circuits(v);
    y[7u * i + 1u] = int(i + 1u < 64u && x[i + 1u] > 0);
    y[7u * i + 2u] = odd_steps(v);
    y[7u * i + 3u] = arrays(v);
    y[7u * i + 4u] = tile[7][8] + cube[3][2][5];
    y[7u * i + 5u] = int(maybe_nan != maybe_nan) + 2 * int(vec2(maybe_nan) != vec2(maybe_nan));
    y[7u * i + 6u] = (abs(v) * 2000003) % 1000 + (ivec2(abs(v) * 2000003) % ivec2(7, 11)).y;
}
