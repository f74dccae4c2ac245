//! From flags and kubeconfigs to an HTTP client that reaches a cluster wherever kubectl does.

mod access;
mod client;
mod kubeconfig;
mod login_error;
mod oidc;
mod plugin;
mod proxy;
mod settings;
mod tls;

pub use access::Access;
pub use client::{Client, JSON, Reply, Request};
pub use kubeconfig::context_names;
pub use login_error::LoginError;
pub use plugin::Prompt;
pub use settings::{Overrides, Settings};
