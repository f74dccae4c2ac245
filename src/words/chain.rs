//! A pod's way across clusters in words.
