//! Evaluation off the drawing thread.
