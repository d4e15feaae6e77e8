# Defines cuseam-xxhash, which gives <xxhash.h> for use with XXH_INLINE_ALL. The header is copied to a folder
# of its own, so that a cross build does not see the rest of this machine's /usr/include.
set(CUSEAM_XXHASH_URL "https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.1.tar.gz"
  CACHE STRING "Where to get xxHash 0.8.1 if it is not installed")
find_file(CUSEAM_XXHASH_HEADER xxhash.h PATHS /usr/local/include /usr/include NO_CMAKE_FIND_ROOT_PATH)
mark_as_advanced(CUSEAM_XXHASH_URL CUSEAM_XXHASH_HEADER)

block()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/xxhash")
  set(header "${CUSEAM_XXHASH_HEADER}")
  if(NOT header)
    set(header "${folder}/xxHash-0.8.1/xxhash.h")
  endif()
  if(NOT EXISTS "${header}")
    message(STATUS "cuseam: xxhash.h is not installed; fetching ${CUSEAM_XXHASH_URL}")
    file(DOWNLOAD "${CUSEAM_XXHASH_URL}" "${folder}/xxhash.tar.gz" STATUS status INACTIVITY_TIMEOUT 30)
    file(SHA256 "${folder}/xxhash.tar.gz" hash)
    if(NOT hash STREQUAL "3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c")
      list(GET status 1 reason)
      message(FATAL_ERROR "cuseam: the download of xxHash does not have the pinned hash (transfer: ${reason}). "
        "Install xxHash (Debian: libxxhash-dev), or set CUSEAM_XXHASH_HEADER to an xxhash.h of 0.8 or later.")
    endif()
    file(ARCHIVE_EXTRACT INPUT "${folder}/xxhash.tar.gz" DESTINATION "${folder}" PATTERNS "*/xxhash.h")
  endif()
  configure_file("${header}" "${folder}/include/xxhash.h" COPYONLY)
  add_library(cuseam-xxhash INTERFACE)
  target_include_directories(cuseam-xxhash SYSTEM INTERFACE "${folder}/include")
endblock()
