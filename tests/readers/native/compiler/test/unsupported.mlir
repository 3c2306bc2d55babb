// REQUIRES: card
// RUN: false
