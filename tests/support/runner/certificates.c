/* Criterion starts libgit2 in each test's process, for its diffs. Debian's libgit2 then reads all the
   system's certificates with this function, which takes longer than most tests do. No test needs one. */
__attribute__((visibility("default"))) int mbedtls_x509_crt_parse_file(void *chain, const char *path);

int mbedtls_x509_crt_parse_file(void *chain, const char *path) {
    (void)chain, (void)path;
    return 0;
}
