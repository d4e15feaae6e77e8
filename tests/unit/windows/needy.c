__declspec(dllimport) int needed(void);

__declspec(dllexport) int needy(void) {
    return needed();
}
