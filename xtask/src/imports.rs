//! The modules of the two numerical crates import each other by path, and never in a cycle.

use crate::shell::root;
use anyhow::{Result, bail, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What follows `crate::` in the code of a file, or of all files in a folder.
fn imported(path: &Path) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    if path.is_dir() {
        for entry in path.read_dir()? {
            names.extend(imported(&entry?.path())?);
        }
        return Ok(names);
    }
    let text = std::fs::read_to_string(path)?;
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths =
        code.filter(|line| !line.contains("$crate")).flat_map(|line| line.split("crate::").skip(1));
    let first =
        |path: &str| path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    Ok(paths.map(first).collect())
}

#[test]
fn modules_import_downwards() -> Result<()> {
    for package in ["cca-core", "cca-extras"] {
        let mut modules = BTreeMap::new();
        for entry in root().join("crates").join(package).join("src").read_dir()? {
            let path = entry?.path();
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let mut imports = imported(&path)?;
            imports.remove(&name);
            modules.insert(name, imports);
        }
        for (module, imports) in &modules {
            let stray = imports.iter().find(|name| !modules.contains_key(*name));
            ensure!(stray.is_none(), "{package}: {module} imports {stray:?} through lib.rs");
        }
        while !modules.is_empty() {
            let is_lowest =
                |imports: &BTreeSet<_>| imports.iter().all(|name| !modules.contains_key(name));
            let Some((lowest, _)) = modules.iter().find(|(_, imports)| is_lowest(imports)) else {
                bail!("{package}: there is a cycle of imports among {:?}", modules.keys());
            };
            modules.remove(&lowest.clone());
        }
    }
    Ok(())
}
