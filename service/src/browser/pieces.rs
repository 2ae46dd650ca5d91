//! Text that the page script sends ahead of a reply, which Chrome carries while the script works on.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

use super::Tab;

/// The pieces that a tab has sent since a reader began, by the names that the script gave them.
#[derive(Default)]
pub struct Pieces(Mutex<HashMap<String, Arc<str>>>);

#[derive(Default)]
struct Readers(Mutex<Vec<Weak<Pieces>>>);

impl Pieces {
    pub fn take(&self, name: &str) -> Option<Arc<str>> {
        self.0.lock().remove(name)
    }
}

impl Tab {
    /// Collects pieces for as long as the result is kept.
    pub fn collect_pieces(&self) -> Arc<Pieces> {
        let (pieces, readers) = (Arc::default(), self.data::<Readers>());
        let mut readers = readers.0.lock();
        readers.retain(|reader| reader.strong_count() > 0);
        readers.push(Arc::downgrade(&pieces));
        pieces
    }

    pub(super) fn on_piece(&self, name: &str, text: Arc<str>) {
        for reader in self.data::<Readers>().0.lock().iter().filter_map(Weak::upgrade) {
            reader.0.lock().insert(name.into(), Arc::clone(&text));
        }
    }
}
