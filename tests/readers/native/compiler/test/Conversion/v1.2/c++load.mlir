// RUN: true
// RUN: echo "tt.load %%a" | FileCheck %s
// CHECK: ttig.block_load
