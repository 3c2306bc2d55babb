// ALLOW_RETRIES: 1
// RUN: sh -c "rm %t || { touch %t; false; }"
