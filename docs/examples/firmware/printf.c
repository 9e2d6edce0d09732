/* irpack words its findings with vsnprintf and snprintf, and newlib's link malloc. These two take their
 * place. They know what irpack uses: s, d, u and x with a zero-padded width and l, ll or z; and g with a
 * precision, whose last digit may be off by one. */
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    char *at;
    size_t capacity, length;
} text;

static void put(text *out, char c) {
    if (++out->length < out->capacity) out->at[out->length - 1] = c;
}

static void put_string(text *out, const char *string) {
    while (*string) put(out, *string++);
}

static void put_digits(text *out, uint64_t value, unsigned base, int width) {
    char digits[20];
    int count = 0;
    do digits[count++] = "0123456789abcdef"[value % base];
    while (value /= base);
    for (; width > count; width--) put(out, '0');
    while (count) put(out, digits[--count]);
}

static uint64_t ten_to(int power) {
    uint64_t result = 1;
    while (power-- > 0) result *= 10;
    return result;
}

static void put_real(text *out, double value, int precision) {
    if (signbit(value)) put(out, '-');
    value = fabs(value);
    if (value == 0 || !isfinite(value)) {
        put_string(out, value == 0 ? "0" : isnan(value) ? "nan" : "inf");
        return;
    }
    int exponent = 0;
    for (; value >= 10; exponent++) value /= 10;
    for (; value < 1; exponent--) value *= 10;
    uint64_t digits = (uint64_t)(value * (double)ten_to(precision - 1) * 2 + 1) / 2;
    if (digits == ten_to(precision)) digits /= 10, exponent++;
    int scientific = exponent < -4 || exponent >= precision;
    int decimals = precision - 1 - (scientific ? 0 : exponent);
    for (; decimals && digits % 10 == 0; decimals--) digits /= 10;
    put_digits(out, digits / ten_to(decimals), 10, 0);
    if (decimals) put(out, '.'), put_digits(out, digits % ten_to(decimals), 10, decimals);
    if (!scientific) return;
    put_string(out, exponent < 0 ? "e-" : "e+");
    put_digits(out, (uint64_t)(exponent < 0 ? -exponent : exponent), 10, 2);
}

static int take_number(const char **format) {
    int number = 0;
    while (**format >= '0' && **format <= '9') number = 10 * number + *(*format)++ - '0';
    return number;
}

/* Only `ll` is wider than int on this target. */
int vsnprintf(char *s, size_t maxlen, const char *format, va_list arg) {
    text out = {s, maxlen, 0};
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            put(&out, *format);
            continue;
        }
        int width = take_number(&format), precision = 6, longs = 0;
        if (*format == '.') format++, precision = take_number(&format);
        for (; *format == 'l' || *format == 'z'; format++) longs++;
        if (*format == 's') {
            put_string(&out, va_arg(arg, const char *));
        } else if (*format == 'g') {
            put_real(&out, va_arg(arg, double), precision);
        } else if (*format == 'd') {
            int64_t value = longs == 2 ? va_arg(arg, int64_t) : va_arg(arg, int);
            if (value < 0) put(&out, '-');
            put_digits(&out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 10, width);
        } else {
            uint64_t value = longs == 2 ? va_arg(arg, uint64_t) : va_arg(arg, unsigned);
            put_digits(&out, value, *format == 'x' ? 16 : 10, width);
        }
    }
    if (maxlen) s[out.length < maxlen ? out.length : maxlen - 1] = '\0';
    return (int)out.length;
}

int snprintf(char *s, size_t maxlen, const char *format, ...) {
    va_list arg;
    va_start(arg, format);
    int length = vsnprintf(s, maxlen, format, arg);
    va_end(arg);
    return length;
}
