#include "base/os/handle_loan.h"

cuseam_status seam_handle_loan_begin(seam_handle_loan *loan, cuseam_os_handle handle) {
    *loan = (seam_handle_loan){.original = handle, .lent = handle};
    return CUSEAM_OK;
}

void seam_handle_loan_end(seam_handle_loan *loan, bool imported) {
    (void)loan;
    (void)imported;
}
