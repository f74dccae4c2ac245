//! The smallest changes that make a pod fit.
