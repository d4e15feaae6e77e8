/* Stands in for one of NVIDIA's libraries. FUNCTION gives VALUE, plus what NEEDED of another library gives.
 */
#ifdef NEEDED
int NEEDED(void);
#else
#define NEEDED() 0
#endif

__attribute__((visibility("default"))) int FUNCTION(void);

int FUNCTION(void) {
    return VALUE + NEEDED();
}
