// RUN: triton-absent %s
