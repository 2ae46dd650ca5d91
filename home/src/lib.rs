//! The home folder, under which tabwire keeps all its state: paths, config, token, lock and
//! autostart.

pub mod config;
mod named_tokens;
mod service;
mod site;
pub mod text;
mod token;

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

pub use config::Config;
pub use named_tokens::{NamedToken, OWNER, hash_token};
pub use service::{ServiceLock, Socket};
pub use site::{NotASite, Site};
pub use token::random_id;

/// A file under the home could not be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: String,
}

impl Error {
    /// Makes a function for `map_err` that blames this file.
    pub fn at<E: ToString>(path: &Path) -> impl FnOnce(E) -> Error {
        move |cause| Error { path: path.into(), cause: cause.to_string() }
    }
}

/// The result of using a file under the home.
pub type Result<T> = std::result::Result<T, Error>;

/// A text's SHA-256, in lower-case hexadecimal.
pub fn sha256_hex(text: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(text))
}

/// The folder that holds one service's state.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// `TABWIRE_HOME`, or else `~/.tabwire`.
    pub fn locate() -> Result<Home> {
        let chosen = env::var_os("TABWIRE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = chosen.or_else(|| Some(env::home_dir()?.join(".tabwire")));
        Home::at(root.ok_or("no home folder; set TABWIRE_HOME").map_err(Error::at("~".as_ref()))?)
    }

    /// The home in this folder, which need not exist yet.
    pub fn at(root: impl AsRef<Path>) -> Result<Home> {
        let root = root.as_ref();
        Ok(Home { root: std::path::absolute(root).map_err(Error::at(root))? })
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A file or folder in the home.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// Creates the folder if need be, and makes it private to the user.
    pub fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.root).map_err(Error::at(&self.root))?;
        // On Windows, a folder under the user's profile is private already.
        #[cfg(unix)]
        fs::set_permissions(&self.root, std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .map_err(Error::at(&self.root))?;
        Ok(())
    }

    /// The text of a file in the home, or `None` if it does not exist.
    pub fn read(&self, name: &str) -> Result<Option<String>> {
        let path = self.path(name);
        match fs::read(&path) {
            Ok(bytes) => text::decode(&bytes).map(Some).map_err(Error::at(&path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::at(&path)(error)),
        }
    }

    /// Replaces a file in the home, all at once or not at all. The file is private to the user.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.path(name);
        let write = || self.stage(content)?.persist(&path).map_err(|failed| failed.error);
        write().map(drop).map_err(Error::at(&path))
    }

    /// Writes a file unless it exists. Of several processes that race, one wins.
    fn write_once(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.path(name);
        if path.exists() {
            return Ok(());
        }
        self.create()?;
        match self.stage(content).map_err(Error::at(&path))?.persist_noclobber(&path) {
            Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => {
                Err(Error::at(&path)(failed.error))
            }
            _ => Ok(()),
        }
    }

    fn stage(&self, content: &[u8]) -> io::Result<tempfile::NamedTempFile> {
        let mut file = tempfile::NamedTempFile::new_in(&self.root)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}
