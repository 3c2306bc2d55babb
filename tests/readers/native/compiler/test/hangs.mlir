// REQUIRES: slow
// RUN: sleep 60
