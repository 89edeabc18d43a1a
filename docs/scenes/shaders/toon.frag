// Three flat tones, and ink where the surface turns away.
void main()
{
    vec3 n = surface_normal(), towards;
    light_arriving(0, towards);
    float tone = mix(0.25, 1.0, floor(2.99 * max(dot(n, towards), 0)) / 2);
    float ink = step(0.25, dot(n, towards_eye()));
    color = vec4(surface_color().rgb * tone * ink, 1);
}
