/* A failed import closes its descriptor on some paths and not on others, so afterwards the number is either
   still ours or free for any thread. Comparing files cannot tell which: all of a GPU's descriptors share one
   inode, and another thread may have duplicated the very same one.

   So the duplicate gets a number that nobody else will be given. The kernel hands out the lowest free number
   and we take one of the highest, and loans keep clear of each other's numbers until they end. */
#include "base/os/handle_loan.h"

#include "base/os/process.h"
#include "base/os/shared_memory.h"

#include <sys/resource.h>
#include <sys/stat.h>

/* The kernel's table grows to the highest number used, and the limit may be a billion. */
enum { NUMBER_CEILING = 16384 };

static pthread_mutex_t loans_mutex = PTHREAD_MUTEX_INITIALIZER;
static seam_handle_loan *loans;

static bool is_lent(int number) {
    const seam_handle_loan *loan = loans;
    while (loan && loan->lent != number) loan = loan->next;
    return loan != NULL;
}

static int high_free_number(void) {
    struct rlimit limit;
    int number = NUMBER_CEILING - 1;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < NUMBER_CEILING)
        number = (int)limit.rlim_cur - 1;
    while (number > 0 && (is_lent(number) || seam_handle_is_open(number))) number--;
    return number;
}

cuseam_status seam_handle_loan_begin(seam_handle_loan *loan, cuseam_os_handle handle) {
    cuseam_status status = CUSEAM_OK;
    pthread_mutex_lock(&loans_mutex);
    loan->original = handle;
    loan->lent = fcntl((int)handle, F_DUPFD_CLOEXEC, high_free_number());
    loan->next = loans;
    if (loan->lent >= 0) loans = loan;
    if (loan->lent < 0) status = seam_system_failure("cannot duplicate the descriptor for the driver");
    pthread_mutex_unlock(&loans_mutex);
    return status;
}

/* The second guard, for a process so full of descriptors that it reaches our numbers. */
static bool is_same_file(int first, int second) {
    struct stat one, other;
    return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

void seam_handle_loan_end(seam_handle_loan *loan, bool imported) {
    if (!imported && is_same_file((int)loan->lent, (int)loan->original)) close((int)loan->lent);
    pthread_mutex_lock(&loans_mutex);
    seam_handle_loan **link = &loans;
    while (*link != loan) link = &(*link)->next;
    *link = loan->next;
    pthread_mutex_unlock(&loans_mutex);
}
