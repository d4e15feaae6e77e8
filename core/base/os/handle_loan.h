/* Giving a caller's OS handle to a driver that may or may not take it over. */
#ifndef SEAM_OS_HANDLE_LOAN_H
#define SEAM_OS_HANDLE_LOAN_H

#include <cuseam/os_handle.h>
#include <cuseam/status.h>

typedef struct seam_handle_loan {
    cuseam_os_handle original;
    cuseam_os_handle lent; /* what the driver is given */
    struct seam_handle_loan *next;
} seam_handle_loan;

/* Lends a duplicate of a descriptor, or a Win32 handle itself, which drivers never take over. `loan` must
   stay where it is until it ends. */
cuseam_status seam_handle_loan_begin(seam_handle_loan *loan, cuseam_os_handle handle);

/* An import that succeeded owns the duplicate. After one that failed, this closes it unless the driver did.
 */
void seam_handle_loan_end(seam_handle_loan *loan, bool imported);

#endif
