//! A pod's way across clusters.
