// For imgshader: winds the picture round its middle.
uniform float turns = 0.5;

void main()
{
    vec2 offset = (uv - 0.5) * resolution;
    float fade = max(1 - 2 * length(offset) / min(resolution.x, resolution.y), 0);
    float angle = radians(360 * turns) * fade * fade;
    offset = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * offset;
    color = texture(image, 0.5 + offset / resolution);
}
