# Defines cuseam_deploy().
