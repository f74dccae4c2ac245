//! The field numbers are proven against a real server, in `tests/it/live`; this is the rest.

use proptest::prelude::*;
use prost::encoding::{WireType, encode_key, encode_varint};
use serde_json::{Value, json};

use super::schema::{POD, Schema};
use super::*;
use crate::testing::seeded;

fn delimited(number: u32, bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut out);
    encode_varint(bytes.len() as u64, &mut out);
    [&out, bytes].concat()
}

fn varint(number: u32, value: i64) -> Vec<u8> {
    let mut out = Vec::new();
    encode_key(number, WireType::Varint, &mut out);
    encode_varint(value.cast_unsigned(), &mut out);
    out
}

fn encode_field(number: u32, shape: Shape, value: &Value) -> Vec<u8> {
    let text = || value.as_str().unwrap();
    match shape {
        Shape::Text => delimited(number, text().as_bytes()),
        Shape::Integer => varint(number, value.as_i64().unwrap()),
        Shape::Flag => varint(number, value.as_bool().unwrap().into()),
        Shape::Time => delimited(number, &varint(1, text().parse::<jiff::Timestamp>().unwrap().as_second())),
        Shape::Quantity => delimited(number, &delimited(1, text().as_bytes())),
        Shape::Message(schema) | Shape::Inline(schema) => delimited(number, &encode(schema, value)),
        Shape::List(item) => {
            value.as_array().unwrap().iter().flat_map(|one| encode_field(number, *item, one)).collect()
        }
        Shape::Map(item, _) => {
            let entry = |(key, one): (&String, _)| {
                [delimited(1, key.as_bytes()), encode_field(2, *item, one)].concat()
            };
            value.as_object().unwrap().iter().flat_map(|pair| delimited(number, &entry(pair))).collect()
        }
    }
}

fn encode(schema: Schema, object: &Value) -> Vec<u8> {
    let encoded = schema.iter().filter_map(|field| {
        let value = if matches!(field.shape, Shape::Inline(_)) { object } else { object.get(field.name)? };
        Some(encode_field(field.number, field.shape, value))
    });
    encoded.flatten().chain(delimited(900, b"a field of a later version")).collect()
}

fn reply(pods: &[Value]) -> Vec<u8> {
    let metadata =
        delimited(LIST_METADATA, &encode(LIST_META, &json!({ "resourceVersion": "7", "continue": "on" })));
    let items = pods.iter().flat_map(|pod| delimited(LIST_ITEM, &encode(POD, pod)));
    let list: Vec<u8> = metadata.into_iter().chain(items).collect();
    [MAGIC, &delimited(1, b"type"), &delimited(ENVELOPE_LIST, &list), &delimited(3, b"")].concat()
}

fn read_in_chunks(bytes: &[u8], size: usize) -> Result<(Vec<Item>, ListMeta), Error> {
    let (mut splitter, mut runs) = (Splitter::default(), Vec::new());
    for chunk in bytes.chunks(size) {
        splitter.push(chunk)?;
        runs.extend(splitter.take_run());
    }
    let (metadata, last) = (splitter.metadata.take().unwrap_or_default(), splitter.finish()?);
    Ok((runs.iter().chain([&last]).flat_map(|run| items::decode(Kind::Pod, run)).collect(), metadata))
}

/// Pods that differ in what is their own, and now and then in what is not.
fn pod(serial: u32) -> Value {
    let time = format!("2026-01-01T00:00:{:02}Z", serial % 60);
    let every = |period: u32| serial.is_multiple_of(period);
    let mut pod = json!({
        "metadata": {
            "name": format!("web-{serial}"), "namespace": "shop", "uid": format!("uid-{serial}"),
            "creationTimestamp": time, "labels": { "app": "web" },
            "annotations": { "cni/address": serial.to_string(), "podfit/x": every(11).to_string() },
        },
        "spec": {
            "nodeName": if every(4) { String::new() } else { format!("node-{serial}") },
            "priority": if every(7) { -5 } else { 0 },
            "containers": [{ "name": "main", "resources": { "requests": { "cpu": "1500m" } } }],
            "volumes": [
                { "name": format!("token-{serial}") },
                { "name": format!("data-{}", every(5)), "persistentVolumeClaim": { "claimName": "data" } },
            ],
        },
        "status": {
            "startTime": time,
            "conditions": [{ "type": "Ready", "status": if every(3) { "False" } else { "True" }, "lastTransitionTime": time }],
        },
    });
    if every(13) {
        pod["metadata"]["deletionTimestamp"] = json!(time);
    }
    pod
}

#[test]
fn pods_equal_those_from_json_however_the_reply_is_chunked() {
    let pods: Vec<Value> = (0..3000).map(pod).collect();
    let expected: Vec<Item> = pods.iter().map(|pod| Ok(Kind::Pod.decode(pod).unwrap())).collect();
    let bytes = reply(&pods);
    assert!(bytes.len() > 2 * RUN_BYTES);
    for size in [3, 4096, bytes.len()] {
        let (items, metadata) = read_in_chunks(&bytes, size).unwrap();
        assert!(items == expected, "in chunks of {size}");
        assert_eq!((metadata.resource_version.as_str(), metadata.next_page.as_str()), ("7", "on"));
    }
}

#[test]
fn an_unreadable_pod_is_named_and_spares_the_others() {
    let mut pods = [pod(1), pod(2)];
    pods[0]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = json!("lots");
    let (items, _) = read_in_chunks(&reply(&pods), 100).unwrap();
    let damage = items[0].as_ref().unwrap_err();
    assert_eq!((damage.key.to_string().as_str(), damage.node.as_deref()), ("shop/web-1", Some("node-1")));
    assert!(items[1].is_ok());
}

#[test]
fn a_list_cut_short_is_never_taken_for_a_whole_one() {
    let bytes = reply(&[pod(1), pod(2)]);
    let list_end = bytes.len() - delimited(3, b"").len();
    assert!((0..list_end).all(|end| read_in_chunks(&bytes[..end], 64).is_err()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_changed_byte_costs_at_most_its_list_and_never_panics(at: prop::sample::Index, byte: u8) {
        let mut bytes = reply(&[pod(1), pod(2)]);
        *at.get_mut(&mut bytes) = byte;
        prop_assert!(read_in_chunks(&bytes, 50).map_or(0, |(items, _)| items.len()) <= 3);
    }
}
