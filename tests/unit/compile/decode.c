#include "compile/headers/decode.h"

#include "fixture.h"

#include <iconv.h>

static void expect_text(const char *wanted, const void *bytes, size_t size) {
    seam_text text = {0};
    OK(decode_source("k.cu", bytes, size, &text));
    cr_assert_str_eq(text.data, wanted);
    free(text.data);
}

static void expect_refusal(const char *message, const void *bytes, size_t size) {
    seam_text text = {0};
    PART_FAILS(CUSEAM_ERROR_COMPILE, message, decode_source("k.cu", bytes, size, &text));
    free(text.data);
}

#define DECODES(wanted, literal) expect_text(wanted, literal, sizeof(literal) - 1)
#define REFUSES(message, literal) expect_refusal(message, literal, sizeof(literal) - 1)

static void expect_from(const char *encoding, const char *wanted, const char *saved) {
    char bytes[512], *in = (char *)saved, *out = bytes;
    size_t in_left = strlen(saved), out_left = sizeof bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    cr_assert(iconv(converter, &in, &in_left, &out, &out_left) == 0, "iconv lacks %s", encoding);
    iconv_close(converter);
    expect_text(wanted, bytes, sizeof bytes - out_left);
}

Test(decode, reads_every_unicode_form_with_and_without_a_mark) {
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    static const char clean[] = "// \u4e00\u4e2d \u00e9 \U0001F600\nint a;\n";
    for (size_t i = 0; i < SEAM_LENGTH(encodings); i++) {
        expect_from(encodings[i], clean, clean);
        expect_from(encodings[i], clean, "\uFEFF// \u4e00\u4e2d \u00e9 \U0001F600\r\nint a;");
    }
}

Test(decode, reads_what_is_not_utf8_as_windows_1252) {
    static const char clean[] = "\"\u20ac \u00e9 \u201eFu\u00df\u00e9\u201d\"\n";
    expect_from("CP1252", clean, clean);
    DECODES("// \xC2\x81\u201a\n", "// \x81\x82"); /* the first is undefined there */
}

Test(decode, leaves_valid_utf8_alone_beside_any_amount_of_8_bit_text) {
    DECODES("\"\u00fc\" // \u00e9\n", "\"\u00fc\" // \xE9");
    DECODES("/* \u00e0 \u00e9t\u00e9 */ \"\u00fc\" // \u00e8\u00e8\n",
            "\xEF\xBB\xBF/* \xE0 \xE9t\xE9 */ \"\u00fc\" // \xE8\xE8");
    DECODES("// \u00e9 \u00e9\n#define A \"\u00fc\\\n\"\n", "// \xE9 \xE9\n#define A \"\u00fc\\\n\"");
}

Test(decode, counts_each_kind_of_line_end_once) {
    DECODES("a\n\nb\n", "a\r\n\r\nb\r\n");
    DECODES("a\n\nb\n", "a\r\rb\r");
    DECODES("a\\\nb\nc\n", "a\\\r\r\nb\nc");
}

Test(decode, drops_padding_and_the_marks_of_joined_files) {
    DECODES("int a;\n", "int a;\n\0\0\0");
    DECODES("int a;\n", "int a;\r\n\x1A");
    DECODES("a\nb\n", "\xEF\xBB\xBF"
                      "a\n\x1A\xEF\xBB\xBF"
                      "b");
    DECODES("ab\n", "a\0b\0\0");
    DECODES("", "");
}

Test(decode, refuses_what_would_lose_code_and_names_the_line) {
    REFUSES("k.cu(2): there is a zero byte", "int a;\nint b;\0int c;\n");
    REFUSES("k.cu(1): the line's last byte", "// \x95\\\nint a;\n");
    REFUSES("needs text_size", "\xFF\xFE"
                               "e");
    REFUSES("k.cu(2): the UTF-16 or UTF-32 text is damaged", "\xFF\xFE\n\0\0\xD8"
                                                             "a\0");
}
