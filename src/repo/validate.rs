//! Checks the published build, and the folder around it.

use super::Repo;
use crate::store::{self, Fault, FaultCode, Validation};
use crate::{ErrorKind, Result};

impl Repo {
    /// Checks the index from its own files alone, and reports every fault. It reads no source and writes nothing.
    pub fn validate(&self) -> Result<Validation> {
        let pointer = self.folder().pointer();
        let around = self.folder_faults()?.into_iter().map(|(file, message)| {
            Fault::of_file(if pointer.ends_with(&file) { FaultCode::Pointer } else { FaultCode::Cache }, &file, message)
        });
        let mut faults: Vec<Fault> = around.collect();
        match self.current_build() {
            Ok(build) => faults.extend(store::validate(&build.dir)),
            // The pointer's own fault says so already.
            Err(error) if error.kind() == ErrorKind::IndexCorrupt && !faults.is_empty() => {}
            Err(error) => return Err(error),
        }
        Ok(Validation::new(faults))
    }
}
