#include "redirect.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t dynamic_entry(const struct link_map *map, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

/* glibc has added the library's base to these, and musl has not. */
static const void *dynamic_table(const struct link_map *map, Elf64_Sxword tag) {
    const uintptr_t value = dynamic_entry(map, tag);
    return (const void *)(value < map->l_addr ? map->l_addr + value : value);
}

static void overwrite(uintptr_t address, void (*function)(void)) {
    const uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    cr_assert(mprotect((void *)(address - address % page_size), page_size, PROT_READ | PROT_WRITE) == 0);
    memcpy((void *)address, (void *)&function, sizeof function);
}

size_t redirect_imports(const char *path, const redirection *list, size_t count) {
    static const Elf64_Sxword tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    struct link_map *map = NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    cr_assert(library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0, "%s", dlerror());

    const Elf64_Sym *symbols = dynamic_table(map, DT_SYMTAB);
    const char *names = dynamic_table(map, DT_STRTAB);
    size_t changed = 0;
    for (size_t t = 0; t < 2; t++) {
        const Elf64_Rela *imports = dynamic_table(map, tables[t][0]);
        for (size_t i = 0; i < dynamic_entry(map, tables[t][1]) / sizeof *imports; i++) {
            const char *name = names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name;
            for (size_t k = 0; k < count; k++) {
                if (strcmp(name, list[k].name) != 0) continue;
                overwrite(map->l_addr + imports[i].r_offset, list[k].replacement);
                changed++;
            }
        }
    }
    return changed;
}
