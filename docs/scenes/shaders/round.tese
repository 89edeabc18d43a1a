// Phong tessellation: a point moves towards the tangent planes of its triangle's corners.
layout(triangles, equal_spacing, ccw) in;

#define BLEND(field) (gl_TessCoord.x * incoming[0].field + gl_TessCoord.y * incoming[1].field \
                      + gl_TessCoord.z * incoming[2].field)

void main()
{
    vec3 level = BLEND(position), lifted = level;
    for (int i = 0; i < 3; i++) {
        vec3 n = normalize(incoming[i].normal);
        lifted -= 0.6 * gl_TessCoord[i] * dot(level - incoming[i].position, n) * n;
    }
    outgoing.position = lifted;
    outgoing.normal = BLEND(normal);
    outgoing.uv = BLEND(uv);
    outgoing.color = BLEND(color);
    gl_Position = projection * vec4(lifted, 1);
}
