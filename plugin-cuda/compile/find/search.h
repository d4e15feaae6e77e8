/* Finds compilers and chooses among them. It looks no further than it must, and loads none to choose. */
#ifndef COMPILE_SEARCH_H
#define COMPILE_SEARCH_H

#include "base/os/thread.h"
#include "compile/find/compiler.h"
#include "compile/find/places.h"

typedef struct compiler_search {
    seam_mutex lock;
    size_t next_step;
    bool named_by_variable; /* the environment names the only one */
    compiler *first;
    own_folders own;
    struct searched_folder *searched;
    size_t searched_count;
    seam_names reasons; /* owns the texts that search_describe has given out */
} compiler_search;

/* `search` is zeroed. */
void search_init(compiler_search *search);
void search_free(compiler_search *search);

/* The compiler lives as long as the search. */
cuseam_status search_choose(compiler_search *search, const compile_goal *goal, compiler **chosen);

/* Loads a chosen compiler. If it proves to be broken, or not to know the target, the choice is not
   `confirmed`, and the next is another. */
cuseam_status search_load(compiler_search *search, const compile_goal *goal, compiler *chosen,
                          bool *confirmed);

cuseam_status search_describe(compiler_search *search, const compile_goal *goal, size_t index,
                              cuseam_compiler_info *info);

#endif
