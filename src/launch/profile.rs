//! A launched browser's folder under the home: its data, its extension and its host manifest.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tabwire_home::Home;

use crate::{extension, registration};

const FOLDER: &str = "profiles";

/// A profile that is ready for a browser, and that no other `launch` is using.
pub struct Profile {
    /// The browser's user data folder.
    pub data: PathBuf,
    /// The extension's folder.
    pub extension: PathBuf,
    /// Where the browser's output goes.
    pub log: PathBuf,
    _lock: File,
}

/// Checks a name that will become a folder's.
pub fn parse_name(name: &str) -> Result<String, &'static str> {
    let plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    match plain && (1..=64).contains(&name.len()) {
        true => Ok(name.into()),
        false => Err("use 1 to 64 letters, digits, hyphens and underscores"),
    }
}

/// Whether the browser of this name is one of `launch`'s, not the person's own.
pub fn is_launched(home: &Home, name: &str) -> bool {
    parse_name(name).is_ok() && home.path(FOLDER).join(name).is_dir()
}

impl Profile {
    /// Makes the profile, or brings it up to date with this binary.
    pub fn open(home: &Home, name: &str) -> Result<Profile> {
        home.create()?;
        let folder = home.path(FOLDER).join(name);
        let unusable = || format!("cannot use {}", folder.display());
        let (data, extension) = (folder.join("data"), folder.join("extension"));
        fs::create_dir_all(&data).with_context(unusable)?;
        let lock = File::create(folder.join("lock")).with_context(unusable)?;
        ensure!(
            lock.try_lock().is_ok(),
            "another `tabwire launch` is using the profile {name}; end it, or choose another --profile"
        );
        if !extension::is_current(&extension) {
            forget_workers(&data).with_context(unusable)?;
        }
        extension::write(&extension)?;
        registration::register_launched(&data, &env::current_exe()?)?;
        Ok(Profile { data, extension, log: folder.join("browser.log"), _lock: lock })
    }
}

/// Chrome keeps running the worker script that it cached, even when the extension has changed or
/// moved. Sites lose their workers too, and register them again on the next visit.
fn forget_workers(data: &Path) -> io::Result<()> {
    for entry in fs::read_dir(data)? {
        let workers = entry?.path().join("Service Worker");
        for store in ["Database", "ScriptCache"].map(|name| workers.join(name)) {
            if store.exists() {
                fs::remove_dir_all(store)?;
            }
        }
    }
    Ok(())
}
