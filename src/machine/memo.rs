//! Remembers what has been learnt of a file, across threads.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, OnceLock, RwLock};

use rustc_hash::FxHashMap;

/// A value for each key, worked out on first use by whichever thread comes first.
pub(crate) struct Memo<K, V>(RwLock<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub(crate) fn get<Q>(&self, key: &Q, make: impl FnOnce() -> V) -> V
    where
        Q: ToOwned<Owned = K> + Hash + Eq + ?Sized,
        K: Borrow<Q>,
    {
        const SOUND: &str = "nothing panics under this lock";
        let known = self.0.read().expect(SOUND).get(key).cloned();
        let cell =
            known.unwrap_or_else(|| self.0.write().expect(SOUND).entry(key.to_owned()).or_default().clone());
        cell.get_or_init(make).clone()
    }
}
