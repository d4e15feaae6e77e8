/* A DLL that cannot load without needed.dll. */
__declspec(dllimport) int needed(void);

__declspec(dllexport) int needy(void) {
    return needed();
}
