//! Lines of JSON on standard input and output. The SDK's own transport says nothing to a line that is not JSON.

use std::io::{self, BufRead, Read, Write};

use rmcp::model::RequestId;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const MAX_LINE_BYTES: usize = 16 << 20;

type Incoming = RxJsonRpcMessage<RoleServer>;
type Outgoing = TxJsonRpcMessage<RoleServer>;

/// A line, or the error that answers it.
type Line = Result<Incoming, Outgoing>;

pub(super) struct Stdio(UnboundedReceiver<Line>);

impl Stdio {
    /// A thread reads ahead, so that a client may write all its requests before it reads a reply.
    pub(super) fn open() -> Self {
        let (sender, receiver) = unbounded_channel();
        std::thread::spawn(move || read_lines(&sender));
        Self(receiver)
    }
}

fn read_lines(sender: &UnboundedSender<Line>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut bytes = Vec::new();
        let line = match input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)? {
            0 => return Ok(()),
            MAX_LINE_BYTES if !bytes.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                Some(Err(Outgoing::error(ErrorData::invalid_request("the line is over 16 MiB", None), None)))
            }
            _ => parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii()),
        };
        if line.is_some_and(|line| sender.send(line).is_err()) {
            return Ok(());
        }
    }
}

/// Nothing, for a line that needs no answer.
fn parse(line: &[u8]) -> Option<Line> {
    let fault = match serde_json::from_slice(line) {
        _ if line.is_empty() => return None,
        Ok(message) => return Some(Ok(message)),
        Err(fault) => fault,
    };
    let (error, id) = match serde_json::from_slice::<Value>(line) {
        Err(fault) => (ErrorData::parse_error(format!("the line is not JSON: {fault}"), None), None),
        Ok(json) if json["method"].is_string() && json.get("id").is_none() => return None,
        Ok(json) => (ErrorData::invalid_request(fault.to_string(), None), RequestId::deserialize(&json["id"]).ok()),
    };
    Some(Err(Outgoing::error(error, id)))
}

fn write(message: &Outgoing) -> io::Result<()> {
    let mut output = io::stdout().lock();
    writeln!(output, "{}", serde_json::to_string(message)?).and_then(|()| output.flush())
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: Outgoing) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<Incoming> {
        loop {
            match self.0.recv().await? {
                Ok(message) => return Some(message),
                Err(refusal) => write(&refusal).ok()?,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
