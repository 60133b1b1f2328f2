//! Runs the readers that can hang, crash or exhaust memory in a child process, under resource limits.
//!
//! The child receives a format number and a file's bytes on standard input. It responds with one line of
//! JSON, followed by the vertices and triangles of each piece.

use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::format::Format;
use super::formats::parse_in_process;
use super::formats::piece::Piece;
use crate::jobs::Job;
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Mesh;

/// The address space of a child, in bytes.
#[cfg(unix)]
const MEMORY_LIMIT: u64 = 8 << 30;

/// The wall-clock timeout as a multiple of the CPU time limit. On Unix it only ends a child that is not
/// being scheduled. Other systems have no CPU time limit.
const TIMEOUT_FACTOR: u32 = if cfg!(unix) { 20 } else { 4 };

/// How often the parent checks whether its job has been cancelled.
const CANCELLATION_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The CPU time limit for a file of `byte_count` bytes.
fn get_cpu_time_limit(byte_count: usize) -> Duration {
    Duration::from_secs(30 + 10 * (byte_count as u64 >> 20))
}

/// A program, with its arguments, that calls [`serve`].
#[derive(Clone, Debug)]
pub struct Worker {
    /// The program.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
}

static WORKER: OnceLock<Worker> = OnceLock::new();

impl Worker {
    /// Makes this process read STEP, FBX and COLLADA in child processes. Only the first call has an effect.
    /// Without a worker, those formats are read in the calling thread.
    pub fn install(self) {
        WORKER.get_or_init(|| self);
    }
}

pub(super) fn get_installed_worker() -> Option<&'static Worker> {
    WORKER.get()
}

#[derive(Serialize, Deserialize)]
enum Response {
    Error(String),
    Pieces(Vec<PieceHeader>),
}

/// The floats are sent as bits, so that a file gives the same mesh in either process.
#[derive(Serialize, Deserialize)]
struct PieceHeader {
    name: Option<String>,
    origin: [u64; 3],
    scale: u64,
    unit: Option<u64>,
    vertex_count: usize,
    triangle_count: usize,
}

/// The main function of a child process: reads one file from standard input and responds on standard output.
///
/// # Errors
/// Fails if either stream fails, or the request names no known format.
pub fn serve() -> io::Result<()> {
    let mut request = Vec::new();
    io::stdin().lock().read_to_end(&mut request)?;
    let (&format_number, bytes) = request.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let format = Format::VARIANTS.get(usize::from(format_number)).ok_or(io::ErrorKind::InvalidInput)?;
    #[cfg(unix)]
    set_resource_limits(get_cpu_time_limit(bytes.len()).as_secs());

    let mut output = io::stdout().lock();
    let pieces = parse_in_process(*format, bytes, &|_| None);
    let to_header = |Piece { name, mesh }: &Piece| PieceHeader {
        name: name.clone(),
        origin: mesh.origin.map(f64::to_bits).into(),
        scale: mesh.scale.to_bits(),
        unit: mesh.unit.map(f64::to_bits),
        vertex_count: mesh.vertices.len(),
        triangle_count: mesh.triangles.len(),
    };
    let response = match &pieces {
        Ok(pieces) => Response::Pieces(pieces.iter().map(to_header).collect()),
        Err(cause) => Response::Error(cause.to_string()),
    };
    writeln!(output, "{}", serde_json::to_string(&response)?)?;
    for Piece { mesh, .. } in pieces.iter().flatten() {
        output.write_all(bytemuck::cast_slice(&mesh.vertices))?;
        output.write_all(bytemuck::cast_slice(&mesh.triangles))?;
    }
    output.flush()
}

#[cfg(unix)]
fn set_resource_limits(cpu_seconds: u64) {
    use rlimit::Resource;
    // The soft CPU limit sends SIGXCPU, by which the parent tells it from other kills.
    let limits = [
        (Resource::AS, MEMORY_LIMIT, MEMORY_LIMIT),
        (Resource::CPU, cpu_seconds, cpu_seconds + 5),
        (Resource::CORE, 0, 0),
    ];
    for (resource, soft, hard) in limits {
        if let Err(error) = resource.set(soft, hard) {
            tracing::debug!(?resource, %error, "the limit is already lower, or is not supported");
        }
    }
}

fn read_response(mut output: impl BufRead) -> io::Result<Result<Vec<Piece>, Cause>> {
    let mut line = String::new();
    output.read_line(&mut line)?;
    let headers = match serde_json::from_str(&line)? {
        Response::Error(message) => return Ok(Err(Cause::Relayed(message))),
        Response::Pieces(headers) => headers,
    };
    let mut pieces = Vec::new();
    for header in headers {
        let mut mesh = Mesh {
            vertices: vec![[0.0; 3]; header.vertex_count],
            triangles: vec![[0; 3]; header.triangle_count],
            origin: header.origin.map(f64::from_bits).into(),
            scale: f64::from_bits(header.scale),
            unit: header.unit.map(f64::from_bits),
        };
        output.read_exact(bytemuck::cast_slice_mut(&mut mesh.vertices))?;
        output.read_exact(bytemuck::cast_slice_mut(&mut mesh.triangles))?;
        pieces.push(Piece { name: header.name, mesh });
    }
    Ok(Ok(pieces))
}

/// Reads the `bytes` of a file of `format` in a child process, which is killed if `job` is cancelled.
pub(super) fn read_in_subprocess(
    worker: &Worker,
    format: Format,
    bytes: &[u8],
    job: Option<&Job>,
) -> Result<Vec<Piece>, Cause> {
    read_with_timeout(worker, format, bytes, TIMEOUT_FACTOR * get_cpu_time_limit(bytes.len()), job)
}

fn read_with_timeout(
    worker: &Worker,
    format: Format,
    bytes: &[u8],
    timeout: Duration,
    job: Option<&Job>,
) -> Result<Vec<Piece>, Cause> {
    let mut child = Command::new(&worker.program)
        .args(&worker.arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both streams are piped");
    let (sender, receiver) = crossbeam_channel::bounded(1);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if let Err(error) = input.write_all(&[format as u8]).and_then(|()| input.write_all(bytes)) {
                tracing::debug!(%error, "the reader process ended before it had its input");
            }
        });
        scope.spawn(move || sender.send(read_response(io::BufReader::new(output))));
        let deadline = Instant::now() + timeout;
        let is_cancelled = || job.is_some_and(|job| job.check().is_err());
        let response = loop {
            match receiver.recv_timeout(CANCELLATION_POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) if !is_cancelled() && Instant::now() < deadline => {}
                response => break response,
            }
        };
        // A child that closed its output is ending by itself, and its exit status tells why.
        let is_ending = matches!(&response, Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof);
        if !is_ending {
            child.kill()?;
        }
        let status = child.wait()?;
        match response {
            Ok(Ok(pieces)) => pieces,
            Ok(Err(_)) => Err(classify_exit(status, get_cpu_time_limit(bytes.len()))),
            Err(_) if is_cancelled() => Err(Cause::Interrupted("cancelled".into())),
            Err(_) => Err(Cause::Interrupted(format!("no response after {} seconds", timeout.as_secs()))),
        }
    })
}

/// The cause for a child that ended with `status` and without a response.
fn classify_exit(status: ExitStatus, cpu_time_limit: Duration) -> Cause {
    cfg_select! {
        unix => {
            use std::os::unix::process::ExitStatusExt;
            use rustix::process::Signal;
            match status.signal().and_then(Signal::from_named_raw) {
                Some(Signal::XCPU) => Cause::TooSlow(cpu_time_limit.as_secs()),
                // These come from the user, a shutdown or the out-of-memory killer, not from the file.
                Some(Signal::KILL | Signal::TERM | Signal::INT | Signal::HUP) => Cause::Interrupted(status.to_string()),
                _ => Cause::Crashed,
            }
        }
        _ => {
            tracing::debug!(%status, ?cpu_time_limit, "the reader process ended without a response");
            Cause::Crashed
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::assert_matches;

    use super::*;

    fn run_script(script: &str, timeout: Duration) -> Cause {
        let worker = Worker { program: "sh".into(), arguments: vec!["-c".into(), script.into()] };
        read_with_timeout(&worker, Format::Step, &[0; 200_000], timeout, None)
            .err()
            .expect("the script sends no response")
    }

    #[test]
    fn a_wall_clock_timeout_or_an_external_kill_is_transient() {
        assert_matches!(run_script("exec sleep 600", Duration::from_millis(50)), Cause::Interrupted(_));
        assert_matches!(run_script("kill -KILL $$", Duration::from_secs(600)), Cause::Interrupted(_));
    }

    #[test]
    fn a_timeout_or_a_cancelled_job_kills_the_child() {
        let directory = tempfile::tempdir().unwrap();
        let marker = directory.path().join("survived");
        let script = r#"sleep 10 < /dev/null > /dev/null; touch "$0""#;
        let worker =
            Worker { program: "sh".into(), arguments: vec!["-c".into(), script.into(), marker.clone().into()] };
        let cancelled_job = Job::default();
        cancelled_job.cancel();
        for (timeout_seconds, job, expected) in
            [(0, None, "no response after 0 seconds"), (600, Some(&cancelled_job), "cancelled")]
        {
            let result = read_with_timeout(&worker, Format::Step, &[], Duration::from_secs(timeout_seconds), job);
            assert_matches!(result.err(), Some(Cause::Interrupted(reason)) if reason == expected);
            assert!(!marker.exists(), "{expected}");
        }
    }

    #[test]
    fn the_cpu_time_limit_and_a_crash_are_permanent() {
        let busy_loop = "ulimit -c 0; ulimit -S -t 1; while :; do :; done";
        assert_matches!(run_script(busy_loop, Duration::from_secs(600)), Cause::TooSlow(_));
        assert_matches!(run_script("ulimit -c 0; kill -ABRT $$", Duration::from_secs(600)), Cause::Crashed);
    }
}
