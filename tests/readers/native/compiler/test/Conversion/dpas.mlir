// RUN: echo "tt.dot %%a" | FileCheck %s
// CHECK: ttig.dpas
