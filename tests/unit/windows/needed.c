/* The DLL that needy.dll imports from. */
__declspec(dllexport) int needed(void) {
    return 7;
}
