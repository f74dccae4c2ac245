//! A proxy in front of the API server, which misbehaves on demand and stands in for metrics adapters.
//! It speaks plain HTTP, and tunnels too.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::Plane;
use super::client::{Body, Client};

const METRICS_GROUPS: [(&str, &str); 2] =
    [("custom.metrics.k8s.io", "v1beta2"), ("metrics.k8s.io", "v1beta1")];

pub enum Answer {
    Forward,
    /// With `Retry-After: 1`.
    Refuse(u16),
    Json(Value),
    Hang,
    /// Forwards, and drops the connection halfway through the first part of the body.
    CutShort,
    /// Forwards as a proxy that knows no protobuf does.
    JsonOnly,
    /// Forwards the head of the reply and holds back its body, as a proxy that buffers does.
    HoldBack,
    /// Forwards without the credentials, so that the server itself refuses.
    Anonymously,
}

type Rule = Box<dyn FnMut(&str) -> Answer + Send>;

pub struct Proxy {
    state: Arc<State>,
    pub url: String,
    /// The administrator's, through this proxy.
    pub kubeconfig: PathBuf,
}

struct State {
    upstream: Client,
    upstream_port: u16,
    rule: Mutex<Rule>,
    metrics: Mutex<Option<Value>>,
    log: Mutex<Vec<String>>,
    /// The places in `log` of the requests whose replies have not ended.
    under_way: Mutex<BTreeSet<usize>>,
    /// The requests before this one get no more bytes.
    frozen_before: AtomicUsize,
}

impl Plane {
    pub fn proxy(&self) -> Proxy {
        let mut kubeconfig = self.kubeconfig_of("admin");
        let state = Arc::new(State {
            upstream: self.connect().unwrap(),
            upstream_port: self.port,
            rule: Mutex::new(Box::new(|_| Answer::Forward)),
            metrics: Mutex::default(),
            log: Mutex::default(),
            under_way: Mutex::default(),
            frozen_before: AtomicUsize::new(0),
        });
        let listener = self.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let serving = state.clone();
        self.runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let state = serving.clone();
                tokio::spawn(async move { state.serve(BufReader::new(socket)).await });
            }
        });
        let url = format!("http://{address}");
        kubeconfig["clusters"][0]["cluster"] = json!({ "server": url });
        let kubeconfig = self.write(&format!("proxy-{}.kubeconfig", address.port()), &kubeconfig.to_string());
        Proxy { state, url, kubeconfig }
    }
}

impl Proxy {
    /// The rule is given each request from now on as `METHOD PATH?QUERY`.
    pub fn answer(&self, rule: impl FnMut(&str) -> Answer + Send + 'static) {
        *self.state.rule.lock().unwrap() = Box::new(rule);
    }

    /// `{"temp": {"node-a": "71500m"}}`. The metrics `cpu` and `memory` are those of metrics.k8s.io.
    pub fn serve_metrics(&self, values: Value) {
        *self.state.metrics.lock().unwrap() = Some(values);
    }

    /// The replies under way fall silent for good, and their connections stay open.
    pub fn freeze(&self) {
        self.state.frozen_before.store(self.requests().len(), SeqCst);
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.log.lock().unwrap().clone()
    }

    pub fn requests_under_way(&self) -> Vec<String> {
        let log = self.state.log.lock().unwrap();
        self.state.under_way.lock().unwrap().iter().map(|serial| log[*serial].clone()).collect()
    }
}

impl State {
    async fn serve(&self, mut socket: BufReader<TcpStream>) -> io::Result<()> {
        let request = read_request(&mut socket).await?;
        let line = format!("{} {}", request.method(), request.uri());
        let serial = {
            let mut log = self.log.lock().unwrap();
            log.push(line.clone());
            log.len() - 1
        };
        if request.method() == "CONNECT" {
            let mut server = TcpStream::connect(("127.0.0.1", self.upstream_port)).await?;
            socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
            return tokio::io::copy_bidirectional(&mut socket, &mut server).await.map(drop);
        }
        let answer = self.rule.lock().unwrap()(&line);
        let (mut incoming, mut out) = tokio::io::split(socket);
        self.under_way.lock().unwrap().insert(serial);
        let ended = tokio::select! {
            _ = incoming.read_u8() => Ok(()),
            replied = self.reply(request, answer, serial, &mut out) => replied,
        };
        self.under_way.lock().unwrap().remove(&serial);
        ended
    }

    async fn reply(
        &self,
        mut request: http::Request<Body>,
        answer: Answer,
        serial: usize,
        out: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<()> {
        let metrics = self.metrics.lock().unwrap().clone();
        let path = request.uri().path().to_owned();
        match (&answer, metrics.as_ref().and_then(|values| metrics_reply(values, &path))) {
            (Answer::Refuse(code), _) => {
                return write_json(out, *code, &json!({ "message": "by the proxy" })).await;
            }
            (Answer::Json(body), _) => return write_json(out, 200, body).await,
            (Answer::Hang, _) => std::future::pending().await,
            (Answer::JsonOnly, _) => drop(request.headers_mut().remove("accept")),
            (Answer::Anonymously, _) => drop(request.headers_mut().remove("authorization")),
            (_, Some((code, body))) => return write_json(out, code, &body).await,
            _ if path == "/apis" && metrics.is_some() => drop(request.headers_mut().remove("accept")),
            _ => {}
        }
        let (head, mut body) = self.upstream.send(request).await?.into_parts();
        if path == "/apis" && head.status.is_success() && metrics.is_some() {
            let mut list: Value = serde_json::from_slice(&body.collect().await.unwrap().to_bytes())?;
            list["groups"].as_array_mut().unwrap().extend(
                METRICS_GROUPS
                    .map(|(name, version)| json!({ "name": name, "versions": [{ "version": version }] })),
            );
            return write_json(out, 200, &list).await;
        }
        let kind = head.headers.get("content-type").map_or("", |kind| kind.to_str().unwrap());
        let status = head.status;
        let passed_on = ["content-encoding", "etag"].map(|name| {
            head.headers
                .get(name)
                .map(|value| format!("{name}: {}\r\n", value.to_str().unwrap()))
                .unwrap_or_default()
        });
        let passed_on = passed_on.concat();
        let head = format!(
            "HTTP/1.1 {status}\r\n{passed_on}Content-Type: {kind}\r\nConnection: close\r\nTransfer-Encoding: chunked"
        );
        out.write_all(format!("{head}\r\n\r\n").as_bytes()).await?;
        loop {
            let frame = body.frame().await.transpose().map_err(io::Error::other)?;
            if serial < self.frozen_before.load(SeqCst) || matches!(answer, Answer::HoldBack) {
                std::future::pending::<()>().await;
            }
            let data = frame.and_then(|frame| frame.into_data().ok()).unwrap_or_default();
            let chunk = [format!("{:x}\r\n", data.len()).as_bytes(), &data, b"\r\n"].concat();
            if matches!(answer, Answer::CutShort) {
                return out.write_all(&chunk[..chunk.len() / 2]).await;
            }
            out.write_all(&chunk).await?;
            if data.is_empty() {
                return Ok(());
            }
        }
    }
}

async fn read_request(socket: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<http::Request<Body>> {
    let mut lines = (&mut *socket).lines();
    let first = lines.next_line().await?.unwrap_or_default();
    let mut words = first.split(' ');
    let mut request = http::Request::builder().method(words.next().unwrap()).uri(words.next().unwrap_or("/"));
    let mut body = Vec::new();
    while let Some((name, value)) = lines.next_line().await?.unwrap_or_default().split_once(": ") {
        match name.to_lowercase().as_str() {
            "content-length" => body.resize(value.parse().unwrap(), 0),
            "host" => {}
            name => request = request.header(name, value),
        }
    }
    socket.read_exact(&mut body).await?;
    request.body(body.into()).map_err(io::Error::other)
}

async fn write_json(out: &mut (impl AsyncWrite + Unpin), code: u16, body: &Value) -> io::Result<()> {
    let body = format!("{body}\n");
    let head =
        format!("HTTP/1.1 {code} \r\nContent-Type: application/json\r\nRetry-After: 1\r\nConnection: close");
    out.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await
}

fn metrics_reply(values: &Value, path: &str) -> Option<(u16, Value)> {
    let now = jiff::Timestamp::now();
    let metric = match path {
        "/apis/metrics.k8s.io/v1beta1/nodes" => "cpu",
        _ => path.strip_prefix("/apis/custom.metrics.k8s.io/v1beta2/nodes/*/")?,
    };
    let item = |(node, value): (&String, &Value)| match metric {
        "cpu" => {
            let usage = json!({ "cpu": value, "memory": values["memory"][node] });
            json!({ "metadata": { "name": node }, "timestamp": now, "usage": usage })
        }
        _ => json!({ "describedObject": { "kind": "Node", "name": node }, "timestamp": now, "value": value }),
    };
    Some(match values[metric].as_object() {
        Some(nodes) => (200, json!({ "items": nodes.iter().map(item).collect::<Vec<_>>() })),
        None => (404, json!({ "message": "no such metric" })),
    })
}
