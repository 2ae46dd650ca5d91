//! Finding, starting and stopping the one service of a home.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use interprocess::local_socket::{GenericFilePath, Name, ToFsName};

use crate::{Error, Home, Result};

const STOPPED: &str = "stopped";

/// The service's private sockets.
#[derive(Clone, Copy, Debug)]
pub enum Socket {
    /// Where clients speak gRPC.
    Clients,
    /// Where native hosts connect.
    Browsers,
}

/// Held by the running service. The system releases it when the process ends.
#[derive(Debug)]
pub struct ServiceLock {
    _file: File,
}

impl Home {
    /// A socket's path, or on Windows, its named pipe.
    pub fn socket_path(&self, socket: Socket) -> PathBuf {
        let name = match socket {
            Socket::Clients => "tabwire.sock",
            Socket::Browsers => "browser.sock",
        };
        if cfg!(windows) {
            // A separator at the end must not make it another pipe.
            let root = self.root().components().as_path();
            let home = crate::sha256_hex(&root.to_string_lossy().to_lowercase());
            format!(r"\\.\pipe\{home:.16}-{name}").into()
        } else {
            self.path(name)
        }
    }

    /// A socket's name, to listen on or connect to.
    pub fn socket_name(&self, socket: Socket) -> io::Result<Name<'static>> {
        self.socket_path(socket).to_fs_name::<GenericFilePath>()
    }

    /// Takes the lock that keeps a home to one service, or gives `None` if one is running.
    pub fn lock(&self) -> Result<Option<ServiceLock>> {
        self.create()?;
        let path = self.path("service.lock");
        let file = File::create(&path).map_err(Error::at(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(ServiceLock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::at(&path)(error)),
        }
    }

    /// Whether the service was stopped on purpose, so that a browser must not start it again.
    pub fn is_stopped(&self) -> bool {
        self.path(STOPPED).exists()
    }

    /// Records whether the service was stopped on purpose.
    pub fn set_stopped(&self, stopped: bool) -> Result<()> {
        let path = self.path(STOPPED);
        match (stopped, self.is_stopped()) {
            (true, false) => self.write(STOPPED, b""),
            (false, true) => fs::remove_file(&path).map_err(Error::at(&path)),
            _ => Ok(()),
        }
    }

    /// Starts `binary serve` for this home, detached so that it outlives its starter.
    pub fn spawn_service(&self, binary: &Path) -> Result<Child> {
        self.create()?;
        let mut command = Command::new(binary);
        command.arg("serve").env("TABWIRE_HOME", self.root()).current_dir(self.root());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        detach(&mut command);
        command.spawn().map_err(Error::at(binary))
    }
}

#[cfg(windows)]
fn detach(command: &mut Command) {
    use std::os::windows::{io::AsRawHandle, process::CommandExt};

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    const DETACHED_PROCESS: u32 = 0x8;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
    // A child gets every inheritable handle. Holding our pipes, the service would keep whoever
    // reads them, a shell or Chrome, from seeing us end.
    for handle in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: the call only changes a flag, and fails on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
