//! A pod followed across clusters.
