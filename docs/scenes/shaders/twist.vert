// Turns each vertex about y in proportion to its height: --set turn=RADIANS
uniform float turn = 1;

void main()
{
    float angle = turn * position.y;
    mat3 twist = mat3(cos(angle), 0, -sin(angle), 0, 1, 0, sin(angle), 0, cos(angle));
    vec3 n = normal;
    n.y -= turn * (position.z * n.x - position.x * n.z);
    outgoing.position = (model_view * vec4(twist * position, 1)).xyz;
    outgoing.normal = normal_matrix * twist * n;
    outgoing.uv = uv;
    outgoing.color = color;
    gl_Position = projection * vec4(outgoing.position, 1);
}
