// Pulls each triangle in towards its middle.
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
uniform float size = 0.8;

void main()
{
    vec3 middle = (incoming[0].position + incoming[1].position + incoming[2].position) / 3;
    for (int i = 0; i < 3; i++) {
        outgoing.position = mix(middle, incoming[i].position, size);
        outgoing.normal = incoming[i].normal;
        outgoing.uv = incoming[i].uv;
        outgoing.color = incoming[i].color;
        gl_Position = projection * vec4(outgoing.position, 1);
        EmitVertex();
    }
}
