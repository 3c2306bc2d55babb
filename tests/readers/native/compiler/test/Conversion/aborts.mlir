// RUN: sh %S/abort.sh | FileCheck %s
// CHECK: tt.func
