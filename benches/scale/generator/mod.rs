//! An untidy cluster of full-sized objects: 30 running pods a node, and a waiting pod for every fifth.

mod nodes;
mod plan;
mod pods;
mod workloads;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

const CREATED: &str = "2026-02-01T09:30:00Z";
const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const DISK_DRIVER: &str = "disk.example.com";
const GPU_DRIVER: &str = "gpu.example.com";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    IndentedJson,
    Yaml,
}

/// One `List`, as kubectl writes it.
pub fn write(path: &Path, nodes: usize, format: Format) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 20, File::create(path)?);
    let [start, between, end] = match format {
        Format::Yaml => ["apiVersion: v1\nitems:\n", "", "kind: List\n"],
        _ => ["{\"apiVersion\": \"v1\", \"items\": [\n", ",\n", "\n], \"kind\": \"List\"}\n"],
    };
    let apps = plan::apps(nodes);
    let objects = workloads::ground().chain((0..nodes).flat_map(nodes::with_drivers));
    let objects =
        objects.chain(apps.iter().flat_map(workloads::objects)).chain(apps.iter().flat_map(pods::of));
    for (index, object) in objects.enumerate() {
        out.write_all(if index == 0 { start } else { between }.as_bytes())?;
        match format {
            Format::Json => serde_json::to_writer(&mut out, &object)?,
            Format::IndentedJson => {
                let mut text = Vec::new();
                object.serialize(&mut serde_json::Serializer::with_formatter(
                    &mut text,
                    PrettyFormatter::with_indent(b"    "),
                ))?;
                out.write_all(textwrap::indent(&String::from_utf8_lossy(&text), "        ").as_bytes())?;
            }
            Format::Yaml => {
                let text =
                    textwrap::indent(&serde_saphyr::to_string(&object).map_err(io::Error::other)?, "  ");
                write!(out, "-{}", &text[1..])?;
            }
        }
    }
    out.write_all(end.as_bytes())?;
    out.flush()
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str, rest: Value) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "creationTimestamp": CREATED}});
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = namespace.into();
    }
    json_patch::merge(&mut object, &rest);
    object
}

fn zone(node: usize) -> String {
    format!("zone-{}", node % 3)
}

fn node_name(index: usize) -> String {
    format!("node-{index:05}")
}

fn uid(seed: usize) -> String {
    let digits = format!("{:032x}", fastrand::Rng::with_seed(seed as u64).u128(..));
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}
