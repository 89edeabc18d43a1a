// For imgshader: each group of 8x8 pixels finds its mean through shared memory.
layout(local_size_x = 8, local_size_y = 8) in;
shared vec4 sums[64];

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    uint self = gl_LocalInvocationIndex;
    sums[self] = texelFetch(image, min(pixel, textureSize(image, 0) - 1), 0);
    for (uint apart = 32; apart > 0; apart /= 2) {
        barrier();
        if (self < apart)
            sums[self] += sums[self + apart];
    }
    barrier();
    imageStore(result, pixel, sums[0] / 64);
}
