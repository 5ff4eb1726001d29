//! Finds one library as musl's `load_library` does.
//!
//! The first file that opens is final, fit or not. Sonames are never read, and both kinds of run
//! path are inherited.

use super::Process;
use crate::loader::search::{Failure, MOST_FOLDERS, Route, Search};
use crate::loader::{Outcome, Rejection};
use crate::machine::{Miss, path};
use crate::text::{base_name, starts_with_any};

/// With anything after them, these names mean musl itself.
const OWN_NAMES: &[&str] = &["libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."];

impl Process<'_> {
    pub(super) fn find_as_musl(&mut self, name: &str, asker: Option<usize>) -> Result<Outcome, Failure> {
        if starts_with_any(name, OWN_NAMES) || name == self.interpreter_path {
            return Ok(self.interpreter.map_or(Outcome::Assumed, Outcome::Loaded));
        }
        if let Some(index) =
            self.load.objects.iter().position(|object| object.names.iter().any(|own| own == name))
        {
            return Ok(Outcome::Loaded(index));
        }
        let mut search = Search::new(self.session, name, &self.request.file.image);
        for (route, path) in self.candidates(name, asker) {
            match search.attempt(path, route, |image| self.objection(image)) {
                Ok(object) => return Ok(Outcome::Loaded(self.load.add_as(name, object, asker))),
                Err(Rejection::Miss(Miss::Loop) | Rejection::Unfit(..)) => {
                    search.failure.is_fatal = true;
                    return Err(search.failure);
                }
                Err(Rejection::Miss(_)) => {}
            }
        }
        for owner in asker.iter().flat_map(|asker| self.load.chain(*asker)) {
            for folder in split(&self.run_path(owner)) {
                search.overlook(path::join(folder, name), || {
                    let owner = self.load.objects[owner].name();
                    format!(
                        "musl ignores the whole run path of `{owner}`, which has a token other than `$ORIGIN`"
                    )
                });
            }
        }
        Err(search.failure)
    }

    fn candidates(&self, name: &str, asker: Option<usize>) -> Vec<(Route, String)> {
        if name.contains('/') {
            return vec![(Route::Path, name.into())];
        }
        let variable = self.variable("LD_LIBRARY_PATH").unwrap_or_default();
        let mut lists = vec![(Route::Variable("LD_LIBRARY_PATH"), variable.to_owned())];
        for owner in asker.iter().flat_map(|asker| self.load.chain(*asker)) {
            let elf = &self.load.objects[owner].image.elf;
            let (route, written) =
                elf.runpath.as_ref().map_or((Route::Rpath(owner), elf.rpath.as_ref()), |list| {
                    (Route::Runpath(owner), Some(list))
                });
            let mut tokens = written.into_iter().flat_map(|list| list.split('$').skip(1));
            if tokens.all(|token| starts_with_any(token, &["ORIGIN", "{ORIGIN}"])) {
                lists.push((route, self.run_path(owner)));
            }
        }
        lists.push((Route::Package, self.request.folders.join(":")));
        if self.interpreter.is_some() || !self.session.machine.is_host() {
            let prefix = path::parent(path::parent(&self.interpreter_path));
            let file = format!("etc/{}", base_name(&self.interpreter_path).replace(".so.1", ".path"));
            let configured = self.session.machine.read_text(&path::join(prefix, &file));
            lists.push((Route::System, configured.unwrap_or_else(|| "/lib:/usr/local/lib:/usr/lib".into())));
        }
        lists
            .iter()
            .flat_map(|(route, list)| split(list).map(|folder| (*route, path::join(folder, name))))
            .collect()
    }

    fn run_path(&self, owner: usize) -> String {
        let elf = &self.load.objects[owner].image.elf;
        let list = elf.runpath.as_deref().or(elf.rpath.as_deref()).unwrap_or_default();
        list.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", self.origin(owner))
    }
}

fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split([':', '\n']).filter(|folder| !folder.is_empty()).take(MOST_FOLDERS)
}
