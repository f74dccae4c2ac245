//! The real binary on files, in a pty and against a real API server. One test program, so that
//! it links once.

#![cfg(test)]

mod cases;
mod chain;
mod commands;
mod dashboard;
mod files;
mod labels;
mod layers;
mod live;
mod manual;
mod offline;
mod plane;
mod remedies;
mod scheduler;
