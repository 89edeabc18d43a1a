// Divides each edge into `level` parts.
layout(vertices = 3) out;
uniform float level = 8;

void main()
{
    outgoing[gl_InvocationID].position = incoming[gl_InvocationID].position;
    outgoing[gl_InvocationID].normal = incoming[gl_InvocationID].normal;
    outgoing[gl_InvocationID].uv = incoming[gl_InvocationID].uv;
    outgoing[gl_InvocationID].color = incoming[gl_InvocationID].color;
    gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = level;
    gl_TessLevelInner[0] = level;
}
