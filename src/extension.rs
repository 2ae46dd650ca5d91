//! The extension, embedded so that one binary is the whole install.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};
use tabwire_service::page_script;

/// The folder in the home from which the person's browsers load the extension.
pub const FOLDER: &str = "extension";

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/extension");

/// The files that a browser needs, without those for type checkers and editors.
fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let runs = |file: &&File| {
        let kind = file.path().extension().unwrap_or_default();
        let tooling = file.path().ends_with("tsconfig.json");
        ["css", "html", "js", "json", "png", "svg"].iter().any(|known| kind == *known) && !tooling
    };
    folder.files().filter(runs).chain(folder.dirs().flat_map(files)).collect()
}

/// Whether the folder holds this binary's extension.
pub fn is_current(folder: &Path) -> bool {
    let same = |file: &File| {
        fs::read(folder.join(file.path())).is_ok_and(|content| content == file.contents())
    };
    files(&SOURCE).into_iter().all(same)
}

/// Writes the extension in place, since a browser drops one whose folder disappears.
pub fn write(folder: &Path) -> Result<()> {
    // Chrome reads the page script's copy at each use, so a new one needs no reload.
    fs::remove_dir_all(folder.join(page_script::FOLDER)).ok();
    let script = (Path::new(&*page_script::FILE), page_script::INSTALLER.as_bytes());
    let own = files(&SOURCE).into_iter().map(|file| (file.path(), file.contents()));
    for (name, content) in own.chain([script]) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, content))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// The oldest major version of Chrome that the extension runs in.
pub fn oldest_chrome() -> Option<u32> {
    let manifest = SOURCE.get_file("manifest.json")?.contents();
    let manifest: serde_json::Value = serde_json::from_slice(manifest).ok()?;
    manifest["minimum_chrome_version"].as_str()?.parse().ok()
}
