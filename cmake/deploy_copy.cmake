# Run by cuseam_deploy: copies SOURCE to FOLDER/NAME. Programs that share a folder are built in parallel,
# so they take turns.
file(LOCK "${LOCK}")
file(MAKE_DIRECTORY "${FOLDER}")
if(IS_DIRECTORY "${SOURCE}")
  file(COPY "${SOURCE}/" DESTINATION "${FOLDER}/${NAME}")
else()
  file(COPY_FILE "${SOURCE}" "${FOLDER}/${NAME}" ONLY_IF_DIFFERENT)
endif()
