//! Makes sure that no process outlives this one, however it ends.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::{Error, Result};

/// A process group and a scratch directory, which go when the guard does.
///
/// The group's leader is a shell that waits on a pipe from this process. The pipe closes when the
/// guard is dropped, and also when this process is interrupted or killed; the shell then ends the
/// group and removes the directory. No signal handler is needed.
pub(super) struct Guard {
    leader: Child,
    scratch: TempDir,
}

/// The group is told to end before its files go, and is then made to.
const LEADER: &str = r#"trap '' TERM; read _; kill -s TERM 0; rm -rf "$1"; kill -s KILL 0"#;

impl Guard {
    /// `parent` is where the scratch directory is made.
    pub fn new(parent: &Path) -> Result<Self> {
        let start = || {
            let scratch = TempDir::with_prefix_in("shardcheck-", parent)?;
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", LEADER, "sh"]).arg(scratch.path()).process_group(0);
            shell.env(
                "PATH",
                format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()),
            );
            let leader =
                shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
            Ok(Self { leader, scratch })
        };
        start().map_err(Error::io(parent))
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.leader.id().cast_signed()).spawn()
    }

    /// Ends every process of the group now.
    pub fn end(&mut self) {
        // Waiting closes the pipe. It fails only if the leader is already gone.
        _ = self.leader.wait();
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.end();
    }
}
