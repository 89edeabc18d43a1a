/* What we write against jansson's own text. The file is written in the current folder. */
#include "io/json.h"
#include "check.h"

#include <math.h>

int main(void)
{
    json_t *reals = json_pack("[ffffff]", 0.0, -0.0, 1.0, 1e-3, 999999999999999.9, 0.1);
    for (int i = 0; i < 20000; i++) {
        double power = pow(10, i % 24 - 6);
        json_array_append_new(reals, json_real(sin(i) * power));
        json_array_append_new(reals, json_real(nextafter(power, i % 5 ? 0 : INFINITY)));
        json_array_append_new(reals, json_real(ldexp(1e15 + i, -(i % 9)))); /* some are ties */
    }
    json_t *value = json_pack("{sos[]s{}s[isn]}", "a\"b", reals, "c", "d", "e", 3, "f\n");
    char *expected = json_dumps(value, JSON_COMPACT);
    struct output *out = output_open("values.json");
    json_write(out, value);
    output_commit(out);
    struct input *in = input_open("values.json");
    size_t size;
    const char *written = input_rest(in, &size);
    CHECK(size == strlen(expected) && memcmp(written, expected, size) == 0, "the text differs");
    input_close(in);
    free(expected);
    return 0;
}
